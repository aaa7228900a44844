package typed

import (
	"reflect"
	"slices"

	"terraform-provider-farrier/internal/base/change"
	"terraform-provider-farrier/internal/run/scope"
	"terraform-provider-farrier/internal/task/object"
	"terraform-provider-farrier/internal/tf/lifecycle"
	tfschema "terraform-provider-farrier/internal/tf/schema"
	"terraform-provider-farrier/internal/tf/server"
	"terraform-provider-farrier/internal/typed/schema"
)

// An update of the same object keeps the results that it gives no cause to change. The CLI plans it again during apply,
// and what was known must stay known then, so the cause must be in the state or the configuration, never in the cluster.

func (a adapter) EncodePlan(step *lifecycle.Step, prior *state, desired arguments, p plan, action lifecycle.Action) {
	e := a.newEdit(prior, desired)
	e.planned = a.kind.Plan(e.config, e.prior.arguments, e.prior.private, nil)
	isReplaced := len(p.replaced) > 0 || p.replacesContent || action == lifecycle.Replace
	if !isReplaced && a.kind.Waits(e.planned) {
		object.WarnOfRetry(step.Scope, e.stored)
	}

	// The same object under another name of its cluster keeps what the server gave it.
	mayBeNew := prior == nil || p.Change >= change.Recreate || p.Cluster == scope.Undecided
	step.PlanRevision()
	var changing []string
	if !mayBeNew {
		if !isReplaced && e.keepsWriteOnly(step) {
			step.State.Copy(step.Prior, server.Revision)
		}
		changing = e.changingResults(step)
	}
	planned := a.kind.Plan(e.config, e.prior.arguments, e.prior.private, func(field *schema.Field) bool {
		// A name or an id that is not known would replace everything that refers to it.
		isName := field.Name == "name" || field.Name == "id"
		isChanging := field.Mode == schema.Computed && slices.Contains(changing, field.Name)
		return isChanging || mayBeNew && !isName
	})
	tfschema.Write(a.kind.Schema(), planned, step.State)
	if p.Change == change.Recreate {
		step.State.SetUnknown(lifecycle.ResolvedCluster)
	}

	tfschema.RequireReplace(step.Call, p.replaced)
	if p.replacesContent {
		step.RequireReplace(server.Revision)
	}
}

// mayShowNothing reports whether only the cluster may call for the update, which the CLI then makes only if a result is
// unknown. It may come to that in the second plan too, if an unknown argument turns out unchanged.
func (e edit) mayShowNothing(step *lifecycle.Step) bool {
	isEdited := step.IsEdited() || !reflect.DeepEqual(e.planned, e.prior.arguments)
	return !isEdited || !e.isKnown(step)
}

func (e edit) isKnown(step *lifecycle.Step) bool {
	return schema.Known(e.config) && step.Config.Known(tfschema.TimeoutsName)
}

// keepsWriteOnly reports whether the update leaves the write-only values as they are. Without a version it cannot be
// sure, as they may be others by the time of the apply.
func (e edit) keepsWriteOnly(step *lifecycle.Step) bool {
	writeOnly := e.kind.WriteOnly(e.over(nil))
	if writeOnly.Manifest == nil || !writeOnly.SameVersion {
		return false
	}
	isWritten := !step.Prior.IsNull(server.Revision) && len(lifecycle.Drift(step.Prior)) == 0
	return isWritten && !e.mayShowNothing(step)
}

// changingResults names the computed attributes that an update of the same object may change.
func (e edit) changingResults(step *lifecycle.Step) (names []string) {
	changes := e.kind.Changes(e.prior.arguments, e.planned)
	writesValues := e.kind.HasWriteOnly() && !step.State.Same(step.Prior, server.Revision)
	// The mark and the record are annotations, which count as a change of a Deployment.
	isMarkedAnew := e.stored.Imported || e.stored.Restored || e.stored.FormerOwner != ""
	writesRecord := e.stored.Adopted && changes.Object
	mayShowNothing := e.mayShowNothing(step)

	isWritten := changes.Object || writesValues || isMarkedAnew
	if isWritten || mayShowNothing {
		names = append(names, "resource_version")
	}
	onlyWaits := e.stored.WaitFailed && e.isKnown(step)
	mayBeRepaired := mayShowNothing && !onlyWaits
	isAnnotated := isMarkedAnew || writesRecord
	hasGeneration := schema.Get(e.prior.arguments, "metadata", "generation") != int64(0)
	mayCount := changes.Generation || mayBeRepaired || isAnnotated
	if hasGeneration && mayCount {
		names = append(names, "generation")
	}
	if e.stored.WaitFailed {
		names = append(names, "status")
	}
	return names
}
