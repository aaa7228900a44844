package typed

import (
	"context"
	"fmt"
	"reflect"

	"terraform-provider-farrier/internal/base/failure"
	"terraform-provider-farrier/internal/client/cluster"
	"terraform-provider-farrier/internal/client/kube"
	"terraform-provider-farrier/internal/engine/apply"
	"terraform-provider-farrier/internal/tf/lifecycle"
	tfschema "terraform-provider-farrier/internal/tf/schema"
	"terraform-provider-farrier/internal/tf/server"
	"terraform-provider-farrier/internal/tfobject"
	"terraform-provider-farrier/internal/typed/kinds"
	"terraform-provider-farrier/internal/typed/schema"
)

// forecast is what a plan has learnt from the cluster.
type forecast struct {
	found, missing bool // the state's object is there, or is not
	stale          bool // it needs a write or a wait, although the configuration is as it was
	frozen         bool // the server would not let it change
}

func (f *form) Plan(ctx context.Context) {
	if f.config = f.read(f.Config); f.Diagnostics.HasError() {
		return
	}
	f.planned = f.kind.Plan(f.config, f.prior, f.memory, nil)
	if f.prior != nil {
		if replaced := f.kind.RequiresReplace(f.config, f.prior, f.memory); len(replaced) > 0 {
			// Terraform asks again for the plan of the new object.
			f.replace(replaced)
			return
		}
	}

	writeOnly := f.kind.WriteOnly(f.over(nil))
	edited := writeOnly.Pending || !reflect.DeepEqual(f.planned, f.prior) || !f.State.Same(f.Prior, lifecycle.Name, timeoutsBlock)
	var seen forecast
	outlook := f.Foresee(ctx, func(ctx context.Context, on *cluster.Cluster) (missing bool, err error) {
		seen, err = f.look(ctx, on.Client, edited)
		return seen.missing, err
	})
	if seen.missing {
		f.State.SetUnknown(lifecycle.Resolved)
	}

	// The same object under another name of its cluster keeps what the server gave it.
	elsewhere := seen.missing || outlook.Unsettled && !seen.found
	if !edited && !elsewhere && !outlook.Unsettled && !seen.stale && (!outlook.Seen || !f.Drifted()) {
		f.State = f.Prior.Clone()
		return
	}
	f.write(f.kind.Plan(f.config, f.prior, f.memory, func(field *schema.Field) bool {
		// A name or an id that is not known would replace everything that refers to it.
		return kinds.ChangesOnWrite(field) || elsewhere && field.Name != "name" && field.Name != "id"
	}))
	f.SetDrift(nil)
	f.PlanRevision()
	if f.kind.HasWriteOnly() && f.prior["immutable"] == true && (seen.frozen || writeOnly.Pending) {
		f.RequireReplace(server.Revision)
	} else if seen.frozen {
		f.Diagnostics.AddWarning(tfobject.CannotUpdate,
			fmt.Sprintf("The server refuses this change of %s, and would accept it in a new object. Use -replace. Without it, apply fails.", f.Stored.Ref))
	}
}

func (f *form) replace(replaced []schema.Path) {
	ref := f.kind.Ref(f.prior)
	if f.Stored.Adopted && schema.Known(f.planned["metadata"]) && f.kind.Ref(f.planned) == ref {
		f.Diagnostics.AddError("Cannot change an adopted object",
			fmt.Sprintf("A change to %s needs a new %s, and an adopted object is never deleted. Undo the change, or import the object to own it.", replaced[0], ref))
	}
	f.write(f.planned)
	tfschema.RequireReplace(f.Call, replaced)
}

// look compares with the live object. It also rehearses an edit that is wholly known, so that the plan fails on what
// the server would refuse.
func (f *form) look(ctx context.Context, client *kube.Client, edited bool) (seen forecast, err error) {
	var state *apply.State
	var live map[string]any
	if f.Stored != nil {
		observed, err := f.Engine.Read(ctx, client, *f.Stored)
		if failure.Is(err, failure.Gone) {
			return forecast{missing: true}, nil
		}
		if err == nil {
			live, _, err = f.observe(ctx, observed)
		}
		if err != nil {
			return seen, err
		}
		state, seen.found = &observed.State, true
		seen.stale = f.Stored.Unready || !edited && f.kind.Schema().Drifted(f.prior, live, f.memory)
	}
	if !schema.Known(f.config) || !edited && !f.kind.HasWriteOnly() {
		return seen, nil
	}

	spec, _, err := f.spec(live)
	if err != nil {
		return seen, err
	}
	if !edited {
		state.Applied = spec.Object // This leaves the engine only the write-only values to compare.
	}
	verdict, err := f.Engine.Plan(ctx, client, state, spec)
	seen.stale = seen.stale || verdict.Update
	seen.frozen = verdict.Replace
	f.WarnOfEvictions(verdict)
	return seen, err
}
