package typed

import (
	"context"
	"fmt"
	"reflect"

	"terraform-provider-farrier/internal/base/change"
	"terraform-provider-farrier/internal/base/failure"
	"terraform-provider-farrier/internal/client/cluster"
	"terraform-provider-farrier/internal/client/kube"
	"terraform-provider-farrier/internal/engine/apply"
	"terraform-provider-farrier/internal/run/scope"
	"terraform-provider-farrier/internal/task/object"
	"terraform-provider-farrier/internal/tf/lifecycle"
	tfschema "terraform-provider-farrier/internal/tf/schema"
	"terraform-provider-farrier/internal/tf/server"
	"terraform-provider-farrier/internal/typed/kinds"
	"terraform-provider-farrier/internal/typed/schema"
)

// plan adds what the kind's schema says to what the cluster says. As in hashicorp's provider, it is the schema that
// decides on a replacement, and an unknown value counts as a change.
type plan struct {
	scope.Plan
	// replaced are the arguments whose change needs a new object.
	replaced []schema.Path
	// replacesContent says that the write-only values of an immutable object change.
	replacesContent bool
}

func (a adapter) Plan(ctx context.Context, step *lifecycle.Step, prior *state, desired arguments) (p plan, err error) {
	e := a.newEdit(prior, desired)
	e.planned = a.kind.Plan(e.config, e.prior.arguments, e.prior.private, nil)
	if prior != nil {
		p.replaced = a.kind.RequiresReplace(e.config, prior.arguments, prior.private)
	}
	if len(p.replaced) > 0 {
		// Terraform asks again for the plan of the new object.
		e.checkReplaceable(step, p.replaced[0])
		p.RequireUpdate()
		return p, nil
	}

	isPending := a.kind.WriteOnly(e.over(nil)).Pending
	isEdited := isPending || !reflect.DeepEqual(e.planned, e.prior.arguments) || step.IsEdited()
	isRefused := false
	p.Plan, err = step.Scope.Plan(ctx, object.Footprint(e.stored), func(ctx context.Context, on *cluster.Cluster) (change.Kind, error) {
		kind, err := e.compare(ctx, step.Scope, on.Client, isEdited)
		isRefused = kind == change.Replace
		if isRefused {
			return change.Update, err
		}
		return kind, err
	})
	if isEdited {
		p.RequireUpdate()
	}

	isImmutable := a.kind.HasWriteOnly() && e.prior.arguments["immutable"] == true
	p.replacesContent = isImmutable && (isRefused || isPending)
	if isRefused && !p.replacesContent {
		step.Diagnostics.AddWarning(change.CannotUpdate,
			fmt.Sprintf("The server refuses this change of %s, and would accept it in a new object. Use -replace. Without it, apply fails.", e.stored.Ref))
	}
	return p, err
}

func (e edit) checkReplaceable(step *lifecycle.Step, cause schema.Path) {
	ref := e.kind.Ref(e.prior.arguments)
	keepsName := schema.Known(e.planned["metadata"]) && e.kind.Ref(e.planned) == ref
	if e.stored.Adopted && keepsName {
		step.Diagnostics.AddError("Cannot change an adopted object",
			fmt.Sprintf("A change to %s needs a new %s, and an adopted object is never deleted. Undo the change, or import the object to own it.", cause, ref))
	}
}

// compare looks for drift in the live object. It also has a dry run made of an edit that is wholly known, so that the
// plan fails on what the server would refuse.
func (e edit) compare(ctx context.Context, in *scope.Scope, client *kube.Client, isEdited bool) (kind change.Kind, err error) {
	var current *apply.State
	var live map[string]any
	if e.stored != nil {
		seen, err := apply.Read(ctx, client, *e.stored)
		if failure.Is(err, failure.Gone) {
			return change.Recreate, nil
		}
		if err == nil {
			live, _, err = e.refresh(ctx, e.prior, seen)
		}
		if err != nil {
			return change.None, err
		}
		current = &seen.State
		isDrifted := !isEdited && e.kind.Schema().Drifted(e.prior.arguments, live, e.prior.private)
		if isDrifted || current.WaitFailed {
			kind = change.Update
		}
	}
	mayWrite := isEdited || e.kind.HasWriteOnly()
	if !mayWrite || !schema.Known(e.config) {
		return kind, nil
	}

	spec, _, err := e.spec(live)
	if err != nil {
		return kind, err
	}
	if !isEdited {
		spec.Previous = spec.Object // This leaves the engine only the write-only values to compare.
	}
	planned, err := object.Plan(ctx, in, client, current, spec)
	return max(kind, planned), err
}

func (a adapter) EncodePlan(step *lifecycle.Step, prior *state, desired arguments, p plan, _ lifecycle.Action) {
	e := a.newEdit(prior, desired)
	// The same object under another name of its cluster keeps what the server gave it.
	mayBeNew := prior == nil || p.Change >= change.Recreate || p.Cluster == scope.Undecided
	planned := a.kind.Plan(e.config, e.prior.arguments, e.prior.private, func(field *schema.Field) bool {
		// A name or an id that is not known would replace everything that refers to it.
		isName := field.Name == "name" || field.Name == "id"
		return kinds.ChangesOnWrite(field) || mayBeNew && !isName
	})
	tfschema.Write(a.kind.Schema(), planned, step.State)
	step.PlanRevision()
	if p.Change == change.Recreate {
		step.State.SetUnknown(lifecycle.ResolvedCluster)
	}

	tfschema.RequireReplace(step.Call, p.replaced)
	if p.replacesContent {
		step.RequireReplace(server.Revision)
	}
}
