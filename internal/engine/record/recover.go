package record

import (
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// WithSameSpec gives the entries of other resources with the same configuration. One may be another state's, that of an
// instance which is being replaced, or the work of a create that was killed: nothing in the cluster tells which.
func (l *Ledger) WithSameSpec(id, specDigest string) []*Entry {
	return slices.DeleteFunc(slices.Clone(l.whole), func(entry *Entry) bool { return entry.ID == id || entry.SpecDigest != specDigest })
}

// Inherit makes each entry with the same spec that the user has given to the owner part of its own, as the next write
// will record.
func (l *Ledger) Inherit(id, specDigest string, isGiven func(otherID string) bool) {
	for _, other := range l.WithSameSpec(id, specDigest) {
		if isGiven(other.ID) {
			renamed := *other
			renamed.ID = id
			l.whole = l.whole.without(other.ID).union(record{&renamed})
		}
	}
}

// ManagerOf gives the field manager that the annotation of live has on record for an owner, or "" if it does not have
// that owner. An annotation that was restored with the object counts, and one that was copied from another does not.
func ManagerOf(live *unstructured.Unstructured, id string) string {
	stored, _ := readFrom(live.Object) // Whoever opens the record reports that it cannot be read.
	if !stored.isOf(live) {
		return ""
	}
	return stored.Entries.findOrEmpty(id).Manager
}

// CopyForState gives the owner's part of the annotation, for RecoverFromCopy, or "". It holds nothing sensitive.
func (l *Ledger) CopyForState(id string) string {
	entry := l.annotation.find(id)
	if entry == nil || entry.inNote || slices.ContainsFunc(entry.Claims, func(c RecordedClaim) bool { return l.IsSensitive(c.Path) }) {
		return ""
	}
	return record{entry}.encode(header{UID: string(l.live.GetUID())})
}

// RecoverFromCopy puts the owner's entry back, as the next write will record, if somebody has stripped the annotation.
// Whoever did so may have written the whole object anew, so the claims that no longer hold are forgotten and get new
// originals. Other owners may have put theirs back already.
func (l *Ledger) RecoverFromCopy(id, copied string) {
	if l.annotation.find(id) != nil {
		return
	}
	// A copy that cannot be read is as good as none.
	stored, _ := decode(copied)
	entry := stored.Entries.find(id)
	if entry == nil || stored.UID != string(l.live.GetUID()) {
		return
	}
	// Where others are on record and the rest of ours is gone too, nothing was stripped: one of them took our place.
	othersOnRecord := slices.ContainsFunc(l.annotation, func(other *Entry) bool { return !other.isResidue() })
	if entry.RestInCompanion && l.companion.find(id) == nil && othersOnRecord {
		return
	}
	entry = entry.clone()
	// A claim moves to the companion when the object's owner writes a secret beneath it, and the copy has the original from before.
	moved := indexClaims(l.companion.findOrEmpty(id).Claims)
	entry.Claims = slices.DeleteFunc(entry.Claims, func(c RecordedClaim) bool { return !entry.holds(c, l.values) || moved.First(c.Path) != nil })
	entry.dropUnusedContainers()
	if l.companion.find(id) == nil {
		entry.Announced = nil // An undo that was cut short has removed the write-only values already.
	}
	l.whole = join(l.annotation.with(entry), l.companion)
}
