package record

import (
	"slices"

	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"terraform-provider-farrier/internal/engine/managedfields"
)

// Whoever wrote a field last is its manager, and another tool's server-side apply of another value then meets a
// conflict. So a patch gives up every field but the record's annotation. An adoption keeps the fields that it claims.

// settleOwnership gives the object with its managedFields as they must be after the edit.
func (e *Edit) settleOwnership(object map[string]any, next record) map[string]any {
	isCreator := e.owner.NoUndo || e.old.NoUndo
	applies := e.owner.applies || e.old.Applies
	if isCreator || applies && !e.ownershipMoves() {
		return object
	}
	managers, reverted := managedfields.Of(object), e.revertedClaims()
	if len(managers) == 0 {
		return object
	}
	if applies {
		return managedfields.With(object, returnFields(e.old.disown(object, reverted, e.leaving()), reverted))
	}

	patch := &Entry{Manager: e.owner.Manager}
	returning := append(next.withoutClaimedFields(reverted, object), patch.sharedClaims(next, object)...)
	managers = returnFields(patch.disownAll(e.ledger.live.Object), returning)
	if len(managers) == 0 && !e.leaving() {
		// With no entry left the server would stop tracking managers, and a revert could not give any field back.
		placeholder := fieldpath.NewSet(managedfields.PathOf(annotationPath))
		managers = patch.changeOwnFields(object, func(managedfields.Entry) *fieldpath.Set { return placeholder })
	}
	return managedfields.With(object, managers)
}

// revertedClaims are the claims whose originals are back, and which no new claim replaces.
func (e *Edit) revertedClaims() []RecordedClaim {
	return slices.DeleteFunc(slices.Clone(e.restored), func(c RecordedClaim) bool { return e.claimed.overwrites(c.Path) })
}

// ownershipMoves reports whether the edit gives fields back to a manager, or takes the owner's own manager away.
func (e *Edit) ownershipMoves() bool {
	if e.adoptionLeaves() && !e.keepsValues {
		return true // Even if another adoption keeps every value in place.
	}
	return slices.ContainsFunc(e.revertedClaims(), func(c RecordedClaim) bool { return e.old.Applies || len(c.Original) > 0 || len(c.Managers) > 0 })
}

// sharedClaims gives the claims inside an atomic list or a string that the entry's write has taken whole. Those go back
// to their former manager, whose apply must still be able to remove them. A field that is wholly ours is left to nobody,
// so that it shows when its former manager applies it again.
func (entry *Entry) sharedClaims(r record, object map[string]any) (shared []RecordedClaim) {
	ours := slices.DeleteFunc(managedfields.Of(object), func(manager managedfields.Entry) bool { return !entry.writesAs(manager) })
	claims := indexClaims(r.revertibleClaims())
	for _, other := range r {
		for _, c := range other.Claims {
			if len(c.Managers) == 0 {
				continue
			}
			endsAbove := func(manager managedfields.Entry) bool { return managedfields.Depth(manager.Fields) < len(c.Path) }
			if slices.ContainsFunc(managedfields.At(ours, object, c.Path), endsAbove) && !claims.overwrites(c.Path.Parent()) {
				shared = append(shared, c)
			}
		}
	}
	return shared
}

// withoutClaimedFields takes from the managers of the reverted claims each field inside them that is still claimed.
func (r record) withoutClaimedFields(reverted []RecordedClaim, object map[string]any) []RecordedClaim {
	claims := indexClaims(r.revertibleClaims())
	for i, outer := range reverted {
		managers := slices.Clone(outer.Managers)
		for _, c := range claims.Within(outer.Path) {
			if c.Op != Equal {
				continue
			}
			for j, manager := range managers {
				inside, rest := managedfields.Cut(manager.Fields, object, c.Path)
				if managedfields.Depth(inside) >= len(c.Path) {
					managers[j].Fields = rest
				}
			}
		}
		reverted[i].Managers = slices.DeleteFunc(managers, func(manager managedfields.Entry) bool { return manager.Fields.Empty() })
	}
	return reverted
}

// disownAll gives object's managedFields with nothing but the record's annotation left to the entry's manager.
func (entry *Entry) disownAll(object map[string]any) []managedfields.Entry {
	return entry.changeOwnFields(object, func(manager managedfields.Entry) *fieldpath.Set {
		if !annotationPath.Exists(object) {
			return fieldpath.NewSet()
		}
		annotation, _ := managedfields.Cut(manager.Fields, object, annotationPath)
		return annotation
	})
}

// disown gives object's managedFields with the paths of the claims taken from the entry's manager.
func (entry *Entry) disown(object map[string]any, claims []RecordedClaim, leaving bool) []managedfields.Entry {
	return entry.changeOwnFields(object, func(manager managedfields.Entry) *fieldpath.Set {
		if leaving && manager.Operation == managedfields.Apply {
			return fieldpath.NewSet()
		}
		for _, c := range claims {
			if c.Op != Present {
				_, manager.Fields = managedfields.Cut(manager.Fields, object, c.Path)
			}
		}
		return manager.Fields
	})
}

// changeOwnFields gives object's managedFields with those of the entry's manager changed, or dropped if none are left.
func (entry *Entry) changeOwnFields(object map[string]any, change func(managedfields.Entry) *fieldpath.Set) (managers []managedfields.Entry) {
	for _, manager := range managedfields.Of(object) {
		if entry.writesAs(manager) {
			manager.Fields = change(manager)
			if manager.Fields.Empty() {
				continue
			}
		}
		managers = append(managers, manager)
	}
	return managers
}

// returnFields gives the path of each claim back to the managers that it was taken from.
func returnFields(managers []managedfields.Entry, claims []RecordedClaim) []managedfields.Entry {
	for _, c := range claims {
		managers = managedfields.Merge(managers, c.Managers...)
	}
	return managers
}
