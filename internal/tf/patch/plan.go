package patch

import (
	"context"
	"fmt"
	"maps"

	"terraform-provider-farrier/internal/base/change"
	"terraform-provider-farrier/internal/client/cluster"
	"terraform-provider-farrier/internal/engine/patch"
	"terraform-provider-farrier/internal/run"
	"terraform-provider-farrier/internal/run/scope"
	"terraform-provider-farrier/internal/task/object"
	"terraform-provider-farrier/internal/tf/lifecycle"
	"terraform-provider-farrier/internal/tf/server"
	tfvalue "terraform-provider-farrier/internal/tf/value"
)

// Plan never replaces: apply gives an old target its values back.
func (adapter) Plan(ctx context.Context, step *lifecycle.Step, prior *state, spec Spec) (scope.Plan, error) {
	was := prior.orZero()
	if prior == nil {
		was.patch.Replaces = replacedOwner(step.Private)
	}
	lifecycle.Warn(step.Call, run.NoteStays(was.patch.OwnerID)...)
	if spec.Unknown == WriteOnly {
		spec.WriteOnly = map[string]any{}
	}
	plan, err := step.Scope.Plan(ctx, nil, func(ctx context.Context, on *cluster.Cluster) (change.Kind, error) {
		if spec.Unknown == Target {
			return change.Update, nil
		}
		found, err := engine.Plan(ctx, on.Client, was.patch, spec.Spec, spec.Unknown != Nothing)
		lifecycle.Warn(step.Call, found.Warnings...)
		// The CLIs drop the warnings of that plan, so it must not use up one that is given only once.
		if err == nil && !step.IsReplacementsCreate() {
			object.WarnUnchecked(step.Scope, on.Client, found.Unchecked)
		}
		writes := found.Update || step.IsEdited()
		if writes && found.Targets != nil {
			lifecycle.WarnAbout(step.Call, fmt.Sprintf("%s, on cluster %q", spec.Target, on.Name()), *found.Targets)
		}
		if !found.Update {
			return change.None, err
		}
		isMove := step.Scope.IsElsewhere(on) && len(was.patch.Patched) > 0 && !found.SameCluster
		if isMove && err == nil {
			step.Diagnostics.AddWarning("Moving to another cluster", fmt.Sprintf("The patch of %s will be set up on cluster %q, and then removed from cluster %q.",
				spec.Target, step.Scope.Next.Name, step.Scope.Prior.Name))
		}
		return change.Update, err
	})
	mayHaveNewValues := spec.Unknown == WriteOnly && spec.WriteOnlyVersion == ""
	if was.private.Unfinished || mayHaveNewValues {
		plan.RequireUpdate()
	}
	// A run that has not refreshed is most likely the apply itself, where this would come too late.
	if was.private.Unfinished && step.Run.Phase() == run.Refreshed {
		warnOfRetry(step, spec)
	}
	return plan, err
}

func warnOfRetry(step *lifecycle.Step, spec Spec) {
	summary, then := "The last apply did not finish", "."
	if !spec.Wait.IsZero() {
		summary, then = "Apply waits again", ", and waits again as the wait block says."
	}
	step.Diagnostics.AddWarning(summary, fmt.Sprintf("The last apply of the patch of %s on cluster %q failed or was interrupted. "+
		"This one writes whatever is still missing%s", spec.Target, step.Scope.Prior.Name, then))
}

// EncodePlan takes what it promises from the refreshed state and never from the cluster, so that the plan which the CLI
// makes again during apply promises the same. If the cluster has changed by then, see keepPromises.
func (adapter) EncodePlan(step *lifecycle.Step, prior *state, spec Spec, plan scope.Plan, _ lifecycle.Action) {
	was := prior.orZero()
	if was.patch.OwnerID == "" {
		step.State.SetUnknown(targets, ownerID)
		step.PlanRevision()
		return
	}

	hasOpenRevision := spec.WriteOnly != nil && spec.WriteOnlyVersion == "" && step.Config.StoredKnown()
	showsChange := len(lifecycle.Drift(step.Prior)) > 0 || hasOpenRevision
	if !showsChange && step.MayLookUnchanged() {
		step.State.SetUnknown(lifecycle.DriftName)
	}

	sameTarget := spec.Unknown != Target && spec.Target == was.patch.Target
	isPredictable := sameTarget && !was.private.Unrefreshed && !plan.Cluster.MayBeAnother()
	if isPredictable && !was.gainsMany() {
		step.State.Set(targets, tfvalue.FromStringMap(was.selected()))
	} else {
		step.State.SetUnknown(targets)
	}
	if isPredictable && was.keepsWriteOnly(spec, lifecycle.Drift(step.Prior)) {
		step.State.SetRevision(was.patch.Revision)
	} else {
		step.PlanRevision()
	}
}

// selected gives the objects that the last refresh found to be the targets.
func (s state) selected() map[string]string {
	if s.private.Selected != nil {
		return s.private.Selected
	}
	return s.patch.Patched
}

// gainsMany reports whether the new targets would take up more of a plan than the old ones, which the CLI lists for an
// attribute that becomes unknown.
func (s state) gainsMany() bool {
	gained := len(s.selected()) - len(s.patch.Patched)
	return gained > max(patch.MostNamed, len(s.patch.Patched))
}

// keepsWriteOnly reports whether an update has no reason to write the write-only values. Only a version can tell,
// since the values themselves may be others at apply.
func (s state) keepsWriteOnly(spec Spec, drift []string) bool {
	sameVersion := spec.WriteOnlyVersion != "" && spec.WriteOnlyVersion == s.spec.WriteOnlyVersion
	wasWritten := s.patch.Revision != "" && !s.private.Unfinished
	isIntact := wasWritten && len(drift) == 0
	return spec.WriteOnly != nil && sameVersion && isIntact
}

// keepPromises gives the attributes the values that the plan showed, as the CLI insists. What the cluster has made of
// them instead waits in the private state for the next refresh.
func (s *state) keepPromises(step *lifecycle.Step) {
	step.KeepPlanned(targets, server.Revision)
	if !maps.Equal(tfvalue.StringMap(step.State.Get(targets)), s.patch.Patched) {
		s.private.Patched = s.patch.Patched
	}
	if step.State.Has(server.Revision) && step.State.String(server.Revision) != s.patch.Revision {
		s.private.Revision = s.patch.Revision
	}
}
