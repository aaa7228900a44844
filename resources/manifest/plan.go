package manifest

import (
	"context"
	"fmt"

	"terraform-provider-farrier/internal/base/change"
	"terraform-provider-farrier/internal/client/cluster"
	"terraform-provider-farrier/internal/client/kube"
	"terraform-provider-farrier/internal/run/scope"
	"terraform-provider-farrier/internal/task/object"
	"terraform-provider-farrier/internal/tf/lifecycle"
)

func (adapter) Plan(ctx context.Context, step *lifecycle.Step, prior *state, desired arguments) (scope.Plan, error) {
	var rename *change.ReplacementError
	if prior != nil && !desired.unnamed {
		rename = prior.object.Rename(desired.Spec)
	}
	mayNameAnother := desired.unnamed || rename != nil
	plan, err := step.Scope.Plan(ctx, object.Footprint(prior.stored()), func(ctx context.Context, on *cluster.Cluster) (change.Kind, error) {
		if mayNameAnother {
			return change.Update, nil
		}
		kind, err := object.Plan(ctx, step.Scope, on.Client, prior.stored(), desired.Spec)
		if kind == change.Replace {
			return kind, refusedUpdate(step, prior.object.Ref)
		}
		return kind, err
	})
	if rename != nil {
		rename.Attributes = blamed(step)
		plan.RequireReplace(rename)
	}
	return plan, err
}

// refusedUpdate is for a change that the server accepts only in a new object of the same name.
func refusedUpdate(step *lifecycle.Step, ref kube.Ref) error {
	if isKept(step.Prior) {
		step.Diagnostics.AddError("Cannot change a kept object",
			fmt.Sprintf("This change needs a new %s, and with on_destroy = \"keep\" the old one would stay in its way. "+
				"Apply on_destroy = \"delete\" first, or choose another name.", ref))
	}
	return &change.ReplacementError{Reason: fmt.Sprintf("the server accepts this change only in a new %s", ref), Attributes: blamed(step)}
}

// blamed gives the cause of a replacement. Terraform ignores one that has not changed, and a write-only one never has.
func blamed(step *lifecycle.Step) []string {
	if step.State.Same(step.Prior, "manifest") {
		return []string{uid}
	}
	return []string{"manifest"}
}

func (adapter) EncodePlan(step *lifecycle.Step, _ *state, desired arguments, plan scope.Plan, action lifecycle.Action) {
	step.State.SetUnknown(status)
	step.PlanRevision()

	isNew := action == lifecycle.Replace || plan.Change == change.Recreate
	// A uid that the first plan has promised must stay known in the second, even if that has to do without the cluster.
	isUnchecked := !plan.Cluster.Answered() && step.Scope.MayReplace()
	mayBeNew := isUnchecked || plan.Cluster.MayBeAnother() || desired.unnamed
	if isNew || mayBeNew {
		step.State.SetUnknown(uid)
	}
}
