package typed

import (
	"context"
	"errors"
	"fmt"
	"reflect"

	"terraform-provider-farrier/internal/cluster"
	"terraform-provider-farrier/internal/failure"
	"terraform-provider-farrier/internal/kube"
	"terraform-provider-farrier/internal/object"
	"terraform-provider-farrier/internal/shape"
	"terraform-provider-farrier/internal/tfcluster"
	"terraform-provider-farrier/internal/tfraw"
	"terraform-provider-farrier/internal/tfshape"
	"terraform-provider-farrier/internal/tfvalue"
)

// change is one resource's way from its state to its configuration. Prior is nil for a create.
type change struct {
	*resource
	config, prior, planned shape.Value
	stored                 private
}

// forecast is what a plan has learnt from the cluster.
type forecast struct {
	found, missing bool // the state's object is there, or is not
	stale          bool // it needs a write or a wait, although the configuration is as it was
	frozen         bool // the server would not let its write-only values change
}

func (r *resource) Plan(ctx context.Context, call *tfraw.Call) {
	site := tfcluster.For(call)
	if call.State == nil {
		site.Foresee(ctx, nil)
		return
	}
	c, ok := r.changeOf(call)
	if !ok {
		return
	}
	c.planned = r.kind.Plan(c.config, c.prior, c.stored.memory, nil)
	if c.prior != nil {
		if replaced := r.kind.Replaced(c.config, c.prior, c.stored.memory); len(replaced) > 0 {
			// Terraform asks again for the plan of the new object.
			c.replace(call, replaced)
			return
		}
	}

	writeOnly := r.kind.WriteOnly(c.over(nil))
	edited := writeOnly.Pending || !reflect.DeepEqual(c.planned, c.prior) || !call.State.Same(call.Prior, tfcluster.Name, timeoutsBlock)
	var seen forecast
	outlook := site.Foresee(ctx, func(ctx context.Context, on *cluster.Cluster) (err error) {
		seen, err = c.look(ctx, on.Client, edited)
		if seen.missing {
			c.warnOfMissing(call, site, on)
		}
		// Terraform plans the update even under -replace, so an error would block the remedy too.
		if blocked, ok := errors.AsType[*object.BlockedError](err); ok {
			call.Diagnostics.AddWarning("Cannot update in place", blocked.Error()+" Without it, apply fails.")
			return nil
		}
		return err
	})
	if seen.missing {
		call.State.SetUnknown(tfcluster.Resolved)
	}

	// The same object under another name of its cluster keeps what the server gave it.
	elsewhere := seen.missing || outlook.Unsettled && !seen.found
	drifted := r.kind.HasWriteOnly() && call.Prior != nil && outlook.Seen && len(tfvalue.Elements(call.Prior.Get(driftAttribute))) > 0
	if !edited && !elsewhere && !outlook.Unsettled && !seen.stale && !drifted {
		call.State = call.Prior.Clone()
		return
	}
	r.write(call, r.kind.Plan(c.config, c.prior, c.stored.memory, func(f *shape.Field) bool {
		// A name or an id that is not known would replace everything that refers to it.
		return f.Volatile || elsewhere && f.Name != "name" && f.Name != "id"
	}))
	if r.kind.HasWriteOnly() {
		setDrift(call.State, nil)
		call.State.SetNull(revisionAttribute)
	}
	if writeOnly.Set {
		call.State.SetUnknown(revisionAttribute)
	}
	if c.prior["immutable"] == true && (seen.frozen || writeOnly.Pending) {
		call.RequireReplace(revisionAttribute)
	}
}

func (r *resource) changeOf(call *tfraw.Call) (*change, bool) {
	c := &change{resource: r, config: r.read(call, call.Config), prior: r.read(call, call.Prior)}
	if c.prior != nil {
		c.stored, _ = r.recall(call, c.prior)
	}
	return c, !call.Diagnostics.HasError()
}

func (c *change) replace(call *tfraw.Call, replaced []shape.Path) {
	ref := c.kind.Ref(c.prior)
	if c.stored.object.Adopted && shape.Known(c.planned["metadata"]) && c.kind.Ref(c.planned) == ref {
		call.Diagnostics.AddError("Cannot change an adopted object",
			fmt.Sprintf("A change to %s needs a new %s, and an adopted object is never deleted. Undo the change, or import the object to own it.", replaced[0], ref))
	}
	c.write(call, c.planned)
	tfshape.RequireReplace(call, replaced)
}

// look compares with the live object. It also rehearses an edit that is wholly known, so that the plan fails on what
// the server would refuse.
func (c *change) look(ctx context.Context, client *kube.Client, edited bool) (seen forecast, err error) {
	var state *object.State
	var live map[string]any
	if c.prior != nil {
		observed, err := c.engine.Read(ctx, client, c.stored.object)
		if failure.Is(err, failure.Gone) {
			return forecast{missing: true}, nil
		}
		if err == nil {
			live, err = visible(observed.Live)
		}
		if err != nil {
			return seen, err
		}
		state, seen.found = &observed.State, true
		seen.stale = c.stored.object.Unready || !edited && c.kind.Shape().Drifted(c.prior, live, c.stored.memory)
	}
	if !shape.Known(c.config) || !edited && !c.kind.HasWriteOnly() {
		return seen, nil
	}

	spec, _, err := c.spec(live)
	if err != nil {
		return seen, err
	}
	if !edited {
		state.Applied = spec.Object // This leaves the engine only the write-only values to compare.
	}
	verdict, err := c.engine.Plan(ctx, client, state, spec)
	seen.stale = seen.stale || verdict.Update
	seen.frozen = verdict.Replace && c.kind.HasWriteOnly()
	return seen, err
}

func (c *change) warnOfMissing(call *tfraw.Call, site *tfcluster.Site, on *cluster.Cluster) {
	ref := c.kind.Ref(c.prior)
	if site.Elsewhere(on) {
		site.WarnOfMove(ref.String())
	} else if call.Prior.IsNull(tfcluster.Name) {
		call.Diagnostics.AddWarning("Moved object not found",
			fmt.Sprintf("Cluster %q does not have the %s of the moved state, so apply will create one there. "+
				"If the object is on another cluster, correct the cluster argument first.", on.Name(), ref))
	}
}

// over describes the write over live, which is nil for a new object.
func (c *change) over(live map[string]any) shape.Write {
	return shape.Write{Planned: c.planned, Config: c.config, Prior: c.prior, Live: live, Memory: c.stored.memory}
}

// spec gives what to apply over live, and the fields for Memory.Written.
func (c *change) spec(live map[string]any) (object.Spec, map[string]bool, error) {
	manifest, written, err := c.kind.Manifest(c.over(live))
	writeOnly := c.kind.WriteOnly(c.over(live))
	return object.Spec{
		Object: manifest, WriteOnly: writeOnly.Manifest, WriteOnlyVersion: writeOnly.Version,
		Force: true, Adopt: c.planned["adopt"] == true, NoBaseline: true,
	}, written, err
}
