package apply

import (
	"context"

	"terraform-provider-farrier/internal/base/failure"
	"terraform-provider-farrier/internal/client/kube"
	"terraform-provider-farrier/internal/engine/record"
)

// Verdict is what applying a spec would take.
type Verdict struct {
	// Update says that the object must be written.
	Update bool
	// Replace says that it must be deleted and created again.
	Replace bool
	// Recreate says that the state's object is not on this cluster, so Update will make one with another uid.
	Recreate bool
	// Evicted names the fields of others that the write will remove.
	Evicted []string
}

// Plan compares a spec with the state, which is nil for a create, and with the live object. Only a change costs
// requests beyond Read's: a dry-run, whose refusal is an error if apply would surely meet it too. It writes nothing.
func (e *Engine) Plan(ctx context.Context, client *kube.Client, state *State, spec Spec) (Verdict, error) {
	if state == nil {
		return Verdict{Update: true}, e.rehearseCreate(ctx, client, spec)
	}
	e.established.Store(true)
	if !state.Names(spec) {
		return Verdict{Update: true, Replace: true}, e.rehearseCreate(ctx, client, spec)
	}
	seen, err := e.Read(ctx, client, *state)
	if failure.Is(err, failure.Gone) {
		return Verdict{Update: true, Recreate: true}, e.rehearseCreate(ctx, client, spec)
	} else if err != nil {
		return Verdict{}, err
	}

	changed := spec.Partial || len(seen.Drift) > 0 || !equal(pruned(spec.Object), seen.State.Applied)
	if !changed && spec.WriteOnly == nil && state.WriteOnly == nil {
		return Verdict{}, nil
	}
	ref := seen.State.Ref
	ref.APIVersion = spec.Ref().APIVersion
	w := newWrite(client, ref, seen.State, spec)
	if w.secrets != nil {
		if err := seen.View.ledger.ReadCompanion(ctx, record.WithCompanion); err != nil {
			return Verdict{}, err
		}
	}
	if !changed && !seen.View.ledger.IsWriteOnlyStale(w.holder()) && (w.secrets == nil) == (state.WriteOnly == nil) {
		return Verdict{}, nil
	}
	return e.rehearseUpdate(ctx, w, seen)
}
