package tfobject

import (
	"context"
	"errors"
	"fmt"

	"terraform-provider-farrier/internal/cluster"
	"terraform-provider-farrier/internal/object"
	"terraform-provider-farrier/internal/tfcluster"
	"terraform-provider-farrier/internal/tfraw"
	"terraform-provider-farrier/internal/tfvalue"
)

const cannotUpdate = "Cannot update in place"

// Plan implements tfraw.Resource. It hands the private state on untouched, because the delete of a replacement gets
// whatever the plan of its create returned.
func (l *Lifecycle) Plan(ctx context.Context, call *tfraw.Call) {
	site := tfcluster.For(call)
	if call.State == nil {
		site.Foresee(ctx, nil)
		return
	}
	desired, err := l.Form.Decode(call.Config)
	if err != nil {
		tfcluster.Report(&call.Diagnostics, "Cannot plan", err)
		return
	}
	var prior *object.State
	if call.Prior != nil {
		state, ok := l.load(call)
		if !ok {
			return
		}
		prior = &state
	}

	var verdict object.Verdict
	outlook := site.Foresee(ctx, func(ctx context.Context, on *cluster.Cluster) (err error) {
		if desired.Unnamed {
			return nil
		}
		if verdict, err = l.engine.Plan(ctx, on.Client, prior, desired.Spec); verdict.Recreate && site.Elsewhere(on) {
			site.WarnOfMove(prior.Ref.String())
		}
		if blocked, ok := errors.AsType[*object.BlockedError](err); ok {
			call.Diagnostics.AddWarning(cannotUpdate, blocked.Error()+" Without it, apply fails.")
			return nil
		}
		return err
	})
	call.State.Set(drift, tfvalue.StringList(nil))
	if prior != nil && !verdict.Update && !outlook.Unsettled && (!prior.Unready || !outlook.Seen) && call.State.Same(call.Prior) {
		call.State = call.Prior.Clone()
		return
	}

	renamed := prior != nil && !desired.Unnamed && !prior.Names(desired.Spec)
	// A uid that the first plan has promised must stay known in the second, where the update is about to fail anyway.
	doubtful := (verdict.Replace || !outlook.Seen) && l.mayReplace(call)
	if doubtful || outlook.Unsettled || desired.Unnamed || renamed || verdict.Recreate {
		call.State.SetUnknown(uid)
	}
	// Whether the write-only values will be written may still change until apply.
	if call.State.SetNull(revision); desired.Secretive {
		call.State.SetUnknown(revision)
	}
	_ = l.Form.Report(call.State, nil) // Without an object there is nothing to fail.
	if renamed || verdict.Replace {
		l.planReplacement(call, *prior, renamed)
	}
}

func (l *Lifecycle) planReplacement(call *tfraw.Call, prior object.State, renamed bool) {
	switch {
	case l.mayReplace(call) && call.State.Same(call.Prior, l.Form.Subject()):
		// Terraform ignores a cause that has not changed, and a write-only one never has.
		call.RequireReplace(uid)
	case l.mayReplace(call):
		call.RequireReplace(l.Form.Subject())
	case renamed:
		call.Diagnostics.AddWarning("Replacing within an update",
			fmt.Sprintf("The configuration now names another object than %s. The update creates that one, and then gives up this one as a destroy would.", prior.Ref))
	default:
		call.Diagnostics.AddWarning(cannotUpdate,
			fmt.Sprintf("This change of %s needs a new object. Farrier replaces one only where a plan has shown it, and this one could not: "+
				"the value was unknown, or the object was not refreshed. So apply fails, unless you plan again or use -replace. "+
				"A resource that was just moved needs one apply without this change first.", prior.Ref))
	}
}

// mayReplace reports whether this is the plan that the user sees. Terraform plans each update again during apply,
// when unknown values have become known, and rejects a replacement there. Nothing tells a provider which of the two
// it is in, except that only the first refreshes.
func (l *Lifecycle) mayReplace(call *tfraw.Call) bool {
	_, refreshed := l.refreshed.Load(call.Prior.String(uid))
	return refreshed
}
