package apply

import (
	"context"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"terraform-provider-farrier/internal/client/kube"
	"terraform-provider-farrier/internal/engine/record"
)

// hasRecord reports whether the object carries claims of this state. A plain object of our own needs none.
func (s State) hasRecord() bool { return s.Adopted || s.WriteOnly != nil }

func (s State) store(client *kube.Client) record.Store {
	return record.Store{Client: client, CompanionNamespace: s.CompanionNamespace}
}

// OwnerEntryID is the id of the record's entry for the resource that owns the object, whatever its owner id.
const OwnerEntryID = "owner"

// entryID is the id of this state's entry in the record.
func (s State) entryID() string {
	if s.Adopted {
		return s.Owner
	}
	return OwnerEntryID
}

// recordOwner describes the write to package record.
func (w *write) recordOwner() record.Owner {
	owner := record.Owner{
		ID: w.state.entryID(), Manager: w.state.Manager, NoUndo: !w.state.Adopted,
		Force: w.spec.ForceClaims, Unannounced: w.state.Imported, Plain: sanitize(w.spec.Object, w.state.Ref),
	}
	if w.state.Adopted {
		owner.SpecDigest = w.spec.digest()
	}
	if w.writeOnly != nil {
		owner.WriteOnly, owner.Version = w.writeOnly, w.spec.WriteOnlyVersion
	}
	return owner
}

// openRecord gives the write its view of live. An adoption's create has opened the record already.
func (w *write) openRecord(ctx context.Context, live *unstructured.Unstructured) error {
	scope := record.CompanionIfAllowed
	if w.prior.WriteOnly != nil || w.writeOnly != nil {
		scope = record.WithCompanion
	}
	if w.view.ledger != nil && w.view.ledger.Live() == live {
		return w.view.ledger.ReadCompanion(ctx, scope)
	}
	ledger, err := w.state.store(w.client).Open(ctx, live, scope)
	if err == nil {
		w.view = View{ledger: ledger, adopted: w.state.Adopted}
	}
	return err
}
