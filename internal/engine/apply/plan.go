package apply

import (
	"context"

	"terraform-provider-farrier/internal/base/change"
	"terraform-provider-farrier/internal/base/failure"
	"terraform-provider-farrier/internal/client/kube"
	"terraform-provider-farrier/internal/engine/record"
	"terraform-provider-farrier/internal/run"
)

// PlanResult is what applying a spec would take.
type PlanResult struct {
	Change change.Kind
	// Evicted names the fields of others that the write will remove.
	Evicted []string
}

// Plan compares a spec with the state, which is nil for a create, and with the live object. Only a change costs
// requests beyond Read's: a dry run, whose refusal is an error if apply would surely meet it too. It writes nothing.
// The spec must name the state's object: see State.Rename.
func Plan(ctx context.Context, current *run.Run, client *kube.Client, state *State, spec Spec) (PlanResult, error) {
	if state == nil {
		return PlanResult{Change: change.Update}, planCreate(ctx, current, client, spec)
	}
	seen, err := Read(ctx, client, state.withPrevious(spec))
	if failure.Is(err, failure.Gone) {
		return PlanResult{Change: change.Recreate}, planCreate(ctx, current, client, spec)
	} else if err != nil {
		return PlanResult{}, err
	}

	changed := spec.Partial || len(seen.Drift) > 0 || !equal(withoutNulls(spec.Object), seen.State.Applied)
	if !changed && spec.WriteOnly == nil && state.WriteOnly == nil {
		return PlanResult{}, nil
	}
	ref := seen.State.Ref
	ref.APIVersion = spec.Ref().APIVersion
	w := newWrite(client, ref, seen.State, spec)
	if w.writeOnly != nil {
		if err := seen.View.ledger.ReadCompanion(ctx, record.WithCompanion); err != nil {
			return PlanResult{}, err
		}
	}
	writeOnlyAddedOrRemoved := (w.writeOnly == nil) != (state.WriteOnly == nil)
	if !changed && !writeOnlyAddedOrRemoved && !seen.View.ledger.IsWriteOnlyStale(w.recordOwner()) {
		return PlanResult{}, nil
	}
	return planUpdate(ctx, current, w, seen)
}
