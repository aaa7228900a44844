package manifest

import (
	"context"
	"fmt"

	"terraform-provider-farrier/internal/client/cluster"
	"terraform-provider-farrier/internal/engine/apply"
	"terraform-provider-farrier/internal/tf/lifecycle"
	"terraform-provider-farrier/internal/tfobject"
)

func (f *form) Plan(ctx context.Context) {
	desired, err := decode(f.Config)
	if err != nil {
		lifecycle.Report(&f.Diagnostics, "Cannot plan", err)
		return
	}
	var verdict apply.Verdict
	outlook := f.Foresee(ctx, func(ctx context.Context, on *cluster.Cluster) (missing bool, err error) {
		if !desired.unnamed {
			verdict, err = f.Engine.Plan(ctx, on.Client, f.Stored, desired.Spec)
		}
		return verdict.Recreate, err
	})
	f.WarnOfEvictions(verdict)
	f.SetDrift(nil)
	if f.Stored != nil && !verdict.Update && !outlook.Unsettled && (!f.Stored.Unready || !outlook.Seen) && f.State.Same(f.Prior) {
		f.State = f.Prior.Clone()
		return
	}

	renamed := f.Stored != nil && !desired.unnamed && !f.Stored.Names(desired.Spec)
	// A uid that the first plan has promised must stay known in the second, where the update is about to fail anyway.
	doubtful := (verdict.Replace || !outlook.Seen) && f.mayReplace()
	if doubtful || outlook.Unsettled || desired.unnamed || renamed || verdict.Recreate {
		f.State.SetUnknown(uid)
	}
	f.State.SetUnknown(status)
	f.PlanRevision()
	if renamed || verdict.Replace {
		f.planReplacement(renamed)
	}
}

func (f *form) planReplacement(renamed bool) {
	switch {
	case !renamed && f.Keeps():
		f.Diagnostics.AddError("Cannot change a kept object",
			fmt.Sprintf("This change needs a new %s, and with on_destroy = \"keep\" the old one would stay in its way. "+
				"Apply on_destroy = \"delete\" first, or choose another name.", f.Stored.Ref))
	case f.mayReplace() && f.State.Same(f.Prior, "manifest"):
		// Terraform ignores a cause that has not changed, and a write-only one never has.
		f.RequireReplace(uid)
	case f.mayReplace():
		f.RequireReplace("manifest")
	default:
		f.Diagnostics.AddWarning(tfobject.CannotUpdate,
			fmt.Sprintf("This change of %s needs a new object. Farrier replaces one only where a plan has shown it, and this one could not: "+
				"the value was unknown, or the object was not refreshed. So apply fails, unless you plan again or use -replace. "+
				"A resource that was just moved needs one apply without this change first.", f.Stored.Ref))
	}
}

// mayReplace is false for a moved resource, which has no cluster to delete on.
func (f *form) mayReplace() bool { return f.Site.MayReplace() && !f.Moved() }
