package apply

import (
	"bytes"
	"context"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"terraform-provider-farrier/internal/client/kube"
	"terraform-provider-farrier/internal/engine/managedfields"
	objectpath "terraform-provider-farrier/internal/engine/path"
	"terraform-provider-farrier/internal/engine/record"
	"terraform-provider-farrier/internal/engine/redact"
	"terraform-provider-farrier/internal/run"
)

// sentWriteOnlyPaths gives the paths of the write-only values that a write sends: the configured ones if it writes them
// anew, and otherwise those on record.
func (w *write) sentWriteOnlyPaths(rewrite bool) []objectpath.Path {
	var paths []objectpath.Path
	if rewrite {
		for _, leaf := range w.writeOnlyClaims() {
			paths = append(paths, leaf.Path)
		}
		return paths
	}
	for _, c := range w.view.ledger.WriteOnlyClaims(w.state.entryID()) {
		paths = append(paths, c.Path)
	}
	return paths
}

// identityAt gives the keys by which a path knows the entry at its end.
func identityAt(path objectpath.Path) objectpath.Identity {
	return slices.Sorted(maps.Keys(path[len(path)-1].Key))
}

// changesSharedList reports whether the manifest has changed a list from which the record cannot pick the write-only values
// alone. To carry those over would undo the change, so they can only be written anew.
func (w *write) changesSharedList() bool {
	return slices.ContainsFunc(w.view.ledger.WriteOnlyClaims(w.state.entryID()), func(c record.RecordedClaim) bool {
		path := w.sharedList(c.Path)
		was, _ := path.Get(w.prior.Applied)
		now, _ := path.Get(w.state.Applied)
		return path != nil && !equal(was, now)
	})
}

// movesWriteOnly reports whether other fields are write-only than the state or the record says. If a run has died after
// writing them, their digest shows no change, and a field that has become plain would stay write-only.
func (w *write) movesWriteOnly() bool {
	if w.spec.WriteOnlyVersion != "" || w.state.Adopted {
		return false
	}
	was, _ := w.prior.WriteOnly.MarshalJSON() // An outline always encodes.
	now, _ := redact.OutlineOf(w.writeOnly).MarshalJSON()
	isDropped := func(c record.RecordedClaim) bool {
		_, isConfigured := c.Path.Get(w.writeOnly)
		return !isConfigured
	}
	stateDiffers := w.prior.WriteOnly != nil && !bytes.Equal(was, now)
	return stateDiffers || slices.ContainsFunc(w.view.ledger.WriteOnlyClaims(w.state.entryID()), isDropped)
}

// sharedList finds a list on a recorded path in which write-only entries are merged with the manifest's, and whose
// entries the record cannot tell apart: it has the list whole, or by other keys than the write. It gives nil for none.
func (w *write) sharedList(path objectpath.Path) objectpath.Path {
	for depth := 1; depth <= len(path); depth++ {
		at := path[:depth]
		list := at.List(w.writeOnly)
		identity := objectpath.IdentityOf(at.LastField(), list, nil)
		isMerged := identity != nil || allNamed(list)
		if !isMerged {
			continue
		}
		// An adoption records the server's own keys, which cannot be mistaken.
		if depth == len(path) || !w.state.Adopted && !slices.Equal(identity, identityAt(path[:depth+1])) {
			return at
		}
	}
	return nil
}

// recordWriteOnly puts the write-only values of an object that was just created on record.
func (w *write) recordWriteOnly(ctx context.Context, live *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	if w.writeOnly == nil {
		return live, nil
	}
	var recorded *unstructured.Unstructured
	err := run.RetryOnConflict(ctx, func() error {
		ledger, err := w.state.store(w.client).Open(ctx, live, record.WithCompanion)
		if err != nil {
			return err
		}
		recorded, err = ledger.RecordWrite(ctx, w.recordOwner(), w.writeOnlyClaims(), nil, nil)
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
	entry := ledger.Entry(w.state.entryID())
	if entry != nil && w.writeOnly != nil {
		w.state.Revision = entry.Revision
	}
}

// writeOnlyDrift names the write-only paths that are not as they were written: all of them, if the record is lost.
func writeOnlyDrift(ledger *record.Ledger, state State) []string {
	var drift []string
	if len(ledger.WriteOnlyClaims(state.entryID())) == 0 {
		for _, path := range state.WriteOnly.Resolve(ledger.Object()) {
			drift = append(drift, path.String())
		}
		return drift
	}
	for _, c := range ledger.Drifted(state.entryID()) {
		if c.WriteOnly {
			drift = append(drift, c.String())
		}
	}
	return drift
}

// keptWriteOnlyDrift names the applied fields in which a destroyed patch has left a write-only value. The comparison does
// not look at those.
func (r *ReadResult) keptWriteOnlyDrift() (drift []string) {
	if r.State.Ref.IsSecret() {
		return nil // Its keys are compared without being shown anyway.
	}
	for _, path := range r.View.ledger.KeptPaths() {
		applied, isSet := path.Get(r.State.Applied)
		live, _ := path.Get(r.View.object(r.Live).Object)
		if isSet && !objectpath.HasMaps(applied) && !equal(applied, live) {
			drift = append(drift, path.String())
		}
	}
	return drift
}

func (w *write) writeOnlyClaims() []record.Claim { return record.Leaves(w.writeOnly, true) }

// hasWriteOnlyAt reports whether a path of managedFields leads to or through one of the state's write-only values.
func (s State) hasWriteOnlyAt(path fieldpath.Path) bool {
	below := s.writeOnlyPaths()
	for _, element := range path {
		below = below.Below(managedfields.LabelOf(element))
	}
	return below != nil
}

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
