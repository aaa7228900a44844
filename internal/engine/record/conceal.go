package record

import (
	"fmt"
	"reflect"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	objectpath "terraform-provider-farrier/internal/engine/path"
	"terraform-provider-farrier/internal/engine/redact"
)

// writeOnlyPaths gives where the claims have put write-only values.
func writeOnlyPaths(claims []RecordedClaim) (paths redact.Paths) {
	for _, c := range claims {
		if location, found := c.writeOnlyPath(); found {
			paths = paths.With(location)
		}
	}
	return paths
}

func (c RecordedClaim) writeOnlyPath() (objectpath.Path, bool) {
	location := redact.Location(c.Path)
	// An entry that is only to be present has no value, unless that is in what identifies it.
	hasValue := c.Op == Equal || c.Op == Present && len(location) < len(c.Path)
	return location, c.WriteOnly && hasValue
}

// writeOnlyPaths also asks the claims, since 0.2.0 left Conceals out for a Secret and with record_in = "secret".
func (h *Entry) writeOnlyPaths() redact.Paths {
	if h.ID == pastID {
		return nil
	}
	return h.Announced.With(writeOnlyPaths(h.Claims)...)
}

func (r record) writeOnlyPaths() (paths redact.Paths) {
	for _, h := range r {
		paths = paths.With(h.writeOnlyPaths()...)
	}
	return paths
}

// WriteOnlyPaths gives where the object has write-only values, as far as the ledger has been read.
func (l *Ledger) WriteOnlyPaths() redact.Paths { return l.whole.writeOnlyPaths() }

// Redact gives object without its record, and without the write-only values that the object itself points at. It
// does not change object. A copy's record counts too, since the copy has the same values.
func Redact(object map[string]any) (map[string]any, error) {
	stored, err := readFrom(object)
	if err != nil {
		return nil, fmt.Errorf("cannot use the annotation %s: %w", Annotation, err)
	}
	return stored.Entries.writeOnlyPaths().Redact(record{}.writeTo(object, header{})), nil
}

// WithWriteOnlyPaths gives live, which is the ledger's object or a later state of it, with a record that has nothing but all the
// WriteOnlyPaths, for Conceal. It must not be changed.
func (l *Ledger) WithWriteOnlyPaths(live *unstructured.Unstructured) *unstructured.Unstructured {
	locations := record{}.withResidue(residueID, l.WriteOnlyPaths())
	return &unstructured.Unstructured{Object: annotated(live.Object, locations.encode(header{}))}
}

// IsSensitive reports whether the live value at path may be a secret, which must be neither shown nor stored.
func (l *Ledger) IsSensitive(path objectpath.Path) bool {
	return redact.Of(l.object, l.WriteOnlyPaths()).Overlaps(path) || slices.ContainsFunc(l.whole, func(h *Entry) bool {
		return slices.ContainsFunc(h.Claims, func(c RecordedClaim) bool { return c.Sensitive && c.Path.Overlaps(path) })
	})
}

// HasWriteOnly reports whether any holder has write-only values in the object.
func (l *Ledger) HasWriteOnly() bool {
	return slices.ContainsFunc(l.whole, func(h *Entry) bool { return len(h.Announced) > 0 || h.WriteOnlyDigest != "" })
}

// Announce gives the body of a new object the part of its record that says where its write-only values are, so that
// no reader ever finds them without it.
func Announce(body map[string]any, owner Owner, claims []Claim) map[string]any {
	h := &Entry{ID: owner.ID, Manager: owner.Manager, NoUndo: owner.NoUndo, Applies: true, RestInCompanion: true, Announced: writeOnlyPaths(withoutDigests(claims))}
	if len(h.Announced) == 0 {
		return body
	}
	return record{h}.writeTo(body, header{})
}

func withoutDigests(claims []Claim) []RecordedClaim {
	recorded := make([]RecordedClaim, len(claims))
	for i, c := range claims {
		recorded[i] = RecordedClaim{Path: c.Path, Op: c.Op, WriteOnly: c.WriteOnly}
	}
	return recorded
}

// A write-only value can outlive its claim, as with on_destroy = "keep". The residue is a holding of nobody's that
// goes on saying where it is. There is one for the annotation and one for the note.
const (
	residueID      = "(kept)"
	notedResidueID = "(kept in note)"
	// pastID is for where a template once had write-only values, which what was made from it still has.
	pastID = "(past)"
)

func (h *Entry) isResidue() bool {
	return slices.Contains([]string{residueID, notedResidueID, pastID}, h.ID)
}

// PastPaths gives where the object's template had write-only values that its copies carry no record of.
func (l *Ledger) PastPaths() redact.Paths { return l.whole.pastPaths() }

func (r record) pastPaths() redact.Paths {
	if past := r.find(pastID); past != nil {
		return past.Announced
	}
	return nil
}

// KeptPaths gives where the object has write-only values that no resource manages any more.
func (l *Ledger) KeptPaths() redact.Paths {
	return slices.DeleteFunc(slices.Clone(l.whole), func(h *Entry) bool { return !h.isResidue() }).writeOnlyPaths()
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
	for _, h := range e.was {
		// 0.2.0 kept no note, but such a holder has asked for no annotation either.
		id := residueID
		if h.inNote || h.allInCompanion && len(h.Announced) == 0 {
			id = notedResidueID
		}
		for _, path := range h.writeOnlyPaths() {
			switch {
			case claimed.Has(path) && (next.announces(path) || !h.Announced.Has(path)):
			case claimed.Has(path), e.leavesSecret(h, path, next, result):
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
	return slices.ContainsFunc(r, func(h *Entry) bool { return h.Announced.Has(path) })
}

// leavesSecret reports whether what h wrote at location may still be in result, or may come back.
func (e *Edit) leavesSecret(h *Entry, location objectpath.Path, next record, result map[string]any) bool {
	value, found := location.Get(result)
	if plain, isSet := location.Get(e.owner.Plain); isSet && (!objectpath.HasMaps(plain) || reflect.DeepEqual(plain, value)) {
		return false
	}
	secrets := slices.DeleteFunc(slices.Clone(h.Claims), func(c RecordedClaim) bool { return !c.WriteOnly || !location.Contains(c.Path) })
	if len(secrets) == 0 {
		// Nothing but the location is known.
		return found || slices.ContainsFunc(next, func(other *Entry) bool {
			return slices.ContainsFunc(other.Claims, func(c RecordedClaim) bool { return c.DisplacesSecret && c.Path.Overlaps(location) })
		})
	}
	return slices.ContainsFunc(secrets, func(c RecordedClaim) bool {
		value, found := c.Path.Get(result)
		overwritten := slices.ContainsFunc(e.claims, func(ours Claim) bool { return ours.Op != Present && ours.Path.Contains(c.Path) })
		return found && !overwritten && !c.isOriginal(value, found)
	})
}
