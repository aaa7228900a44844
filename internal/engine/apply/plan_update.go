package apply

import (
	"context"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"terraform-provider-farrier/internal/base/change"
	objectpath "terraform-provider-farrier/internal/engine/path"
	"terraform-provider-farrier/internal/run"
)

// planUpdate dry-runs an update, to learn whether it evicts fields, needs a replacement or cannot be made.
func planUpdate(ctx context.Context, current *run.Run, w *write, seen ReadResult) (PlanResult, error) {
	update := PlanResult{Change: change.Update}
	noteCRDChange(current, w.client, w.spec)
	if hasCRDChange(current, w.client, w.state.Ref) {
		return update, nil
	}
	w.view = seen.View
	if err := w.view.ReadCompanion(ctx); err != nil {
		return update, err
	}
	body, _, err := w.bodyFor(seen.View.object(seen.Live), seen.View.ledger)
	if err != nil {
		return update, err
	}
	body.SetResourceVersion("")
	if !w.state.Adopted && !w.spec.Partial {
		// If the server refuses this, it refuses the dry run below as well.
		_ = w.keepPatches(ctx, body, w.writeOnlyClaims())
	}
	evicted, err := w.dryRunApply(ctx, body, seen)
	switch {
	case isUnknownField(err):
		return update, err
	case w.spec.Partial:
		return update, nil
	case !isFinal(err) && w.staysHeadless(body, seen.Live):
		return PlanResult{Change: change.Replace}, nil
	case !isFinal(err):
		return PlanResult{Change: change.Update, Evicted: w.describeEvicted(evicted, seen.Live)}, nil
	case !apierrors.IsInvalid(err), w.state.Adopted, !w.isValid(ctx):
		return update, err
	}

	immutable := w.isImmutable(ctx, seen.Live)
	switch {
	case immutable && !holdsData(w.state.Ref):
		return PlanResult{Change: change.Replace}, nil
	case !immutable && w.prior.Imported:
		// The fields that are in the way may go once apply has taken them over.
		return update, nil
	}
	return update, &BlockedError{Err: err, Ref: w.state.Ref, Immutable: immutable}
}

// dryRunApply gives what apply would evict, or the error that it would meet, conflicts aside.
func (w *write) dryRunApply(ctx context.Context, body *unstructured.Unstructured, seen ReadResult) ([]objectpath.Path, error) {
	mayEvict := anyField
	if w.state.Adopted {
		body, _ = w.keepingEmptied(body, seen.Live)
		mayEvict = w.nextToDrift(seen.View.ledger)
	}
	_, err := w.client.Apply(ctx, body, w.options(true, true))
	if isInvalid(err) || err == nil && !w.state.Adopted {
		return w.evictions(ctx, body, seen.Live, err, mayEvict)
	}
	return nil, err
}
