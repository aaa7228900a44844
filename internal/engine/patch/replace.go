package patch

import (
	"context"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"terraform-provider-farrier/internal/run"
)

// planNew is plan for a new patch. That may replace an instance which is still on the object, and whose values will be
// gone by the time of the write. So what goes wrong is tried again in the place of each patch that may be leaving.
func (j *job) planNew(ctx context.Context, object *unstructured.Unstructured, unknown bool) ([]run.Warning, error) {
	_, warnings, err := j.plan(ctx, object, unknown)
	isClean := err == nil && len(warnings) == 0
	if isClean || j.ledger == nil {
		return warnings, err
	}
	for _, other := range j.ledger.Entries() {
		isReplaced := other.ID == j.state.Replaces
		if !isReplaced && !run.MayLeave(other.ID) {
			continue
		}
		successor := &job{engine: j.engine, client: j.client, state: j.state, spec: j.spec, owner: j.spec.owner(other.ID)}
		_, remaining, remainingErr := successor.plan(ctx, object, unknown)
		helps := err != nil || len(remaining) < len(warnings)
		if remainingErr != nil || !helps {
			continue
		}
		j.unchecked = successor.unchecked
		if isReplaced {
			return remaining, nil
		}
		if err != nil {
			warnings = []run.Warning{notFitting(err)}
		}
		return append(remaining, run.UnlessLeaves(other.ID, warnings...)...), nil
	}
	return warnings, err
}
