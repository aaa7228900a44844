package record

import (
	"reflect"
	"slices"

	objectpath "terraform-provider-farrier/internal/engine/path"
	"terraform-provider-farrier/internal/engine/redact"
)

// A write-only value can outlive its claim, as with on_destroy = "keep". A residue is an entry without an owner that
// goes on saying where the value is, so that it is still redacted. There is one for the annotation and one for the note.
const (
	residueID      = "(kept)"
	notedResidueID = "(kept in note)"
	// pastID lists where a pod or job template once had write-only values. The pods and jobs made from it still have them.
	pastID = "(past)"
)

func (entry *Entry) isResidue() bool {
	return slices.Contains([]string{residueID, notedResidueID, pastID}, entry.ID)
}

// PastPaths gives where the object's template had write-only values that its copies carry no record of.
func (l *Ledger) PastPaths() redact.Paths { return l.whole.pastPaths() }

func (r record) pastPaths() redact.Paths {
	past := r.find(pastID)
	if past == nil {
		return nil
	}
	return past.Announced
}

// KeptPaths gives where the object has write-only values that no resource manages any more.
func (l *Ledger) KeptPaths() redact.Paths {
	return slices.DeleteFunc(slices.Clone(l.whole), func(entry *Entry) bool { return !entry.isResidue() }).writeOnlyPaths()
}

func (r record) withResidue(id string, paths redact.Paths) record {
	if len(paths) == 0 {
		return r.without(id)
	}
	return r.with(&Entry{ID: id, NoUndo: true, Announced: paths, inNote: id != residueID})
}

// withResidue makes next point at each write-only value that the edit leaves behind with no claim on it.
func (e *Edit) withResidue(next record, result map[string]any) record {
	next = next.without(residueID).without(notedResidueID)
	claimed := next.writeOnlyPaths()
	left := map[string]redact.Paths{pastID: next.pastPaths()}
	for _, entry := range e.was {
		// 0.2.0 kept no note. Its entries that are all in the companion must not gain an annotation either.
		id := residueID
		if entry.inNote || entry.allInCompanion && len(entry.Announced) == 0 {
			id = notedResidueID
		}
		for _, path := range entry.writeOnlyPaths() {
			switch {
			case claimed.Has(path) && (next.announces(path) || !entry.Announced.Has(path)):
			case claimed.Has(path), e.leavesSecret(entry, path, next, result):
				left[id] = left[id].With(path)
			case redact.InJobTemplate(path), id == notedResidueID && redact.InTemplate(path):
				left[pastID] = left[pastID].With(path)
			}
		}
	}
	for id, paths := range left {
		next = next.withResidue(id, paths)
	}
	return next
}

// announces reports whether the object itself says that path is write-only. A killed create may have told only the
// companion.
func (r record) announces(path objectpath.Path) bool {
	return slices.ContainsFunc(r, func(entry *Entry) bool { return entry.Announced.Has(path) })
}

// leavesSecret reports whether what the entry's owner wrote at location may still be in result, or may come back.
func (e *Edit) leavesSecret(entry *Entry, location objectpath.Path, next record, result map[string]any) bool {
	value, found := location.Get(result)
	plain, isSet := location.Get(e.owner.Plain)
	if isSet && (!objectpath.HasMaps(plain) || reflect.DeepEqual(plain, value)) {
		return false
	}
	secrets := slices.DeleteFunc(slices.Clone(entry.Claims), func(c RecordedClaim) bool { return !c.WriteOnly || !location.Contains(c.Path) })
	if len(secrets) == 0 {
		// Nothing but the location is known.
		return found || slices.ContainsFunc(next, func(other *Entry) bool {
			return slices.ContainsFunc(other.Claims, func(c RecordedClaim) bool { return c.DisplacesSecret && c.Path.Overlaps(location) })
		})
	}
	return slices.ContainsFunc(secrets, func(c RecordedClaim) bool {
		value, found := c.Path.Get(result)
		return found && !e.claimed.overwrites(c.Path) && !c.isOriginal(value, found)
	})
}
