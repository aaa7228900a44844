package apply

import (
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"terraform-provider-farrier/internal/client/kube"
	"terraform-provider-farrier/internal/engine/record"
	"terraform-provider-farrier/internal/run"
)

// hasRecord reports whether the object carries claims of this state. A plain object of our own needs none.
func (s State) hasRecord() bool { return s.Adopted || s.WriteOnly != nil }

func (s State) store(client *kube.Client) record.Store {
	return record.Store{Client: client, CompanionNamespace: s.CompanionNamespace}
}

// OwnerEntryID is the id under which the record knows an object's one owner.
const OwnerEntryID = "owner"

// claimant is the id under which the record knows this state.
func (s State) claimant() string {
	if s.Adopted {
		return s.Owner
	}
	return OwnerEntryID
}

func (w *write) holder() record.Owner {
	holder := record.Owner{
		ID: w.state.claimant(), Manager: w.state.Manager, NoUndo: !w.state.Adopted,
		Force: w.spec.ForceClaims, Unannounced: w.state.Imported, Plain: sendable(w.spec.Object, w.state.Ref),
	}
	if w.state.Adopted {
		holder.SpecDigest = w.spec.digest()
	}
	if w.secrets != nil {
		holder.WriteOnly, holder.Version = w.secrets, w.spec.WriteOnlyVersion
	}
	return holder
}

func (w *write) scope() record.Scope {
	if w.prior.WriteOnly != nil || w.secrets != nil {
		return record.WithCompanion
	}
	return record.CompanionIfAllowed
}

// recordSecrets puts the write-only values of an object that was just created on record.
func (w *write) recordSecrets(ctx context.Context, live *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	if w.secrets == nil {
		return live, nil
	}
	var recorded *unstructured.Unstructured
	err := run.RetryOnConflict(ctx, func() error {
		ledger, err := w.state.store(w.client).Open(ctx, live, record.WithCompanion)
		if err != nil {
			return err
		}
		recorded, err = ledger.RecordWrite(ctx, w.holder(), record.Leaves(w.secrets, true), nil, nil)
		w.noteRevision(ledger)
		if run.LostRace(err) {
			// The controller of a new object is usually quicker.
			fresh, err := w.client.Get(ctx, w.state.Ref)
			if err != nil {
				return err
			}
			live = fresh
		}
		return err
	})
	return recorded, err
}

func (w *write) noteRevision(ledger *record.Ledger) {
	if holding := ledger.Entry(w.state.claimant()); holding != nil && w.secrets != nil {
		w.state.Revision = holding.Revision
	}
}

func heldSecrets(ledger *record.Ledger, state State) []record.RecordedClaim {
	holding := ledger.Entry(state.claimant())
	if holding == nil {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(holding.Claims), func(held record.RecordedClaim) bool { return !held.WriteOnly })
}

// secretDrift names the write-only paths that are not as they were written: all of them, if the record is lost.
func secretDrift(ledger *record.Ledger, state State) []string {
	if len(heldSecrets(ledger, state)) == 0 {
		return state.WriteOnly.paths("", ledger.Object())
	}
	var drift []string
	for _, held := range ledger.Drifted(state.claimant()) {
		if held.WriteOnly {
			drift = append(drift, held.String())
		}
	}
	return drift
}
