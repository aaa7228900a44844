package object

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"terraform-provider-farrier/internal/run"

	"terraform-provider-farrier/internal/base/change"
	"terraform-provider-farrier/internal/base/failure"
	"terraform-provider-farrier/internal/client/kube"
	"terraform-provider-farrier/internal/engine/apply"
	"terraform-provider-farrier/internal/run/scope"
)

// applying is the key under which a run notes its first write or delete. The plans that follow are the CLI's second ones,
// which nobody reviews.
type applying struct{}

// NoteApplying says that the run has begun to write.
func NoteApplying(in *scope.Scope) { in.Run.Count(applying{}) }

// IsApplying reports whether NoteApplying has been called.
func IsApplying(in *scope.Scope) bool { return in.Run.Counted(applying{}) }

// NoteStays is run.NoteStays for a resource that is planned from its state, which is nil for a create.
func NoteStays(in *scope.Scope, state *apply.State) {
	if state == nil {
		return
	}
	warn(in, run.NoteStays(state.Owner)...)
	warn(in, run.NoteStays(string(state.UID))...)
}

func warn(in *scope.Scope, warnings ...run.Warning) {
	for _, warning := range warnings {
		in.Warn(warning.Summary, warning.Detail)
	}
}

// subject names an object in the summary of a warning.
func subject(ref kube.Ref, cluster string) string {
	return fmt.Sprintf("%s, on cluster %q", ref, cluster)
}

// Plan tells what Write would take, and warns of what the diff does not show. The state is nil for a create.
func Plan(ctx context.Context, in *scope.Scope, client *kube.Client, state *apply.State, spec apply.Spec) (apply.PlanResult, error) {
	if state == nil && IsApplying(in) {
		// The create itself follows at once, so a dry run would only double its requests.
		return apply.PlanResult{Change: change.Update}, nil
	}
	plan, err := apply.Plan(ctx, in.Run, client, state, spec)
	// Terraform plans the update even under -replace, so an error would block the remedy too.
	if blocked, ok := errors.AsType[*apply.BlockedError](err); ok {
		in.Warn(change.CannotUpdate, blocked.Error()+" As it is, apply fails.")
		err = nil
	}
	if len(plan.Evicted) > 0 && plan.Change != change.Replace {
		in.Warn("Fields of other managers will be removed",
			fmt.Sprintf("The update of %s removes what others have set in these places, because it is inside something that the "+
				"configuration drops, or cannot stand beside a configured field: %s.", state.Ref, strings.Join(plan.Evicted, "; ")))
	}
	if err == nil && !IsApplying(in) {
		warnOfExisting(in, client, spec.Ref(), plan)
		WarnUnchecked(in, client, plan.Unchecked)
	}
	if state != nil && state.WaitFailed {
		plan.Change = max(plan.Change, change.Update)
	}
	return plan, err
}

// CheckReplacement is Plan for the create half of a replacement. The CLIs drop that plan's warnings, so it must not use up
// one that is given only once.
func CheckReplacement(ctx context.Context, in *scope.Scope, client *kube.Client, spec apply.Spec) error {
	if IsApplying(in) {
		return nil
	}
	_, err := apply.Plan(ctx, in.Run, client, nil, spec)
	return err
}

// warnOfExisting says nothing of an object that this run destroys, as it does before it creates a replacement.
func warnOfExisting(in *scope.Scope, client *kube.Client, ref kube.Ref, plan apply.PlanResult) {
	var warnings []run.Warning
	add := func(summary, detail string) {
		warnings = append(warnings, in.Run.About(subject(ref, client.Name()), run.Warning{Summary: summary, Detail: detail}))
	}
	existing := plan.Existing
	if existing != nil && existing.Refusal != nil {
		add("Object already exists", "Unless it is gone by then, its create fails.\n\n"+failure.Sentence(existing.Refusal))
	}
	if len(plan.Overwritten) > 0 {
		add("Adoption overwrites values",
			fmt.Sprintf("On cluster %q, %s exists, and is adopted. Apply overwrites these values with the configured ones, "+
				"which the plan's diff shows. Destroy puts them back.\n\n  %s", client.Name(), ref, strings.Join(plan.Overwritten, "\n  ")))
	}
	if existing != nil && len(warnings) > 0 {
		warnings = run.UnlessLeaves(string(existing.UID), run.UnlessLeaves(existing.Owner, warnings...)...)
	}
	warn(in, warnings...)
}

// WarnOfRetry says why an update is planned for an object whose last wait failed. The state may be nil.
func WarnOfRetry(in *scope.Scope, state *apply.State) {
	if state == nil || !state.WaitFailed || IsApplying(in) {
		return
	}
	warn(in, in.Run.About(subject(state.Ref, in.Next.Name), run.Warning{
		Summary: "Apply waits again",
		Detail:  fmt.Sprintf("On cluster %q, the last wait for %s failed. This update waits again, even if it changes nothing.", in.Next.Name, state.Ref),
	}))
}
