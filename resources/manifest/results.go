package manifest

import (
	"maps"
	"reflect"

	"terraform-provider-farrier/internal/base/change"
	"terraform-provider-farrier/internal/run/scope"
	"terraform-provider-farrier/internal/task/object"
	"terraform-provider-farrier/internal/tf/lifecycle"
	"terraform-provider-farrier/internal/tf/server"
)

// An update of the same object keeps the results that it gives no cause to change. The CLI plans it again during apply,
// and what was known must stay known then, so the cause must be in the state or the configuration, never in the cluster.

func (adapter) EncodePlan(step *lifecycle.Step, prior *state, desired arguments, plan scope.Plan, action lifecycle.Action) {
	if action == lifecycle.Update && !desired.wait.IsZero() {
		object.WarnOfRetry(step.Scope, prior.stored())
	}
	isNew := prior == nil || action == lifecycle.Replace || plan.Change == change.Recreate
	// A uid that the first plan has promised must stay known in the second, even if that has to do without the cluster.
	isUnchecked := !plan.Cluster.Answered() && step.Scope.MayReplace()
	mayBeNew := isUnchecked || plan.Cluster.MayBeAnother() || desired.Unnamed
	if isNew || mayBeNew {
		step.PlanRevision()
		step.State.SetUnknown(uid, status)
		return
	}

	mayShowNothing := step.MayLookUnchanged() && len(lifecycle.Drift(step.Prior)) == 0
	step.PlanRevision()
	step.State.SetUnknown(status)
	if !mayShowNothing && keepsWriteOnly(step, *prior, desired) {
		step.State.Copy(step.Prior, server.Revision)
	}
	showsRevision := !step.State.Known(server.Revision)
	if mayShowNothing && !showsRevision {
		return
	}
	if !changesStatus(step, *prior, desired) {
		step.State.Copy(step.Prior, status)
	}
}

// keepsWriteOnly reports whether the update leaves the write-only values as they are. Without a version it cannot be
// sure, as they may be others by the time of the apply.
func keepsWriteOnly(step *lifecycle.Step, prior state, desired arguments) bool {
	hasSameVersion := desired.WriteOnlyVersion != "" && desired.WriteOnlyVersion == prior.configured.WriteOnlyVersion
	isWritten := !step.Prior.IsNull(server.Revision) && len(lifecycle.Drift(step.Prior)) == 0
	// A change to a list that they share writes them anew. A Secret has no such list.
	keepsLists := desired.Ref().IsSecret() || sameButLabels(prior.configured.Object, desired.Object)
	return hasSameVersion && isWritten && keepsLists
}

// changesStatus reports whether the update gives a status of its own. A write alone does not: a controller reports later,
// and only a wait sees that.
func changesStatus(step *lifecycle.Step, prior state, desired arguments) bool {
	if !step.Config.Known("manifest", "wait") || !reflect.DeepEqual(prior.configured.Object[status], desired.Object[status]) {
		return true
	}
	if desired.wait.IsZero() {
		return false
	}
	isRepaired := len(lifecycle.Drift(step.Prior)) > 0
	writesValues := !step.State.Same(step.Prior, server.Revision)
	changesObject := isRepaired || writesValues || !sameButLabels(prior.configured.Object, desired.Object)
	return changesObject || prior.object.WaitFailed || !step.State.Same(step.Prior, "wait")
}

func sameButLabels(a, b map[string]any) bool {
	withoutLabels := func(manifest map[string]any) map[string]any {
		metadata, isMap := manifest["metadata"].(map[string]any)
		if !isMap {
			return manifest
		}
		manifest, metadata = maps.Clone(manifest), maps.Clone(metadata)
		delete(metadata, "labels")
		manifest["metadata"] = metadata
		return manifest
	}
	return reflect.DeepEqual(withoutLabels(a), withoutLabels(b))
}
