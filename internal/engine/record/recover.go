package record

import (
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// WithSameSpec gives the holdings of other resources with the same configuration. One may be another state's, that of an
// instance which is being replaced, or the work of a create that was killed: nothing in the cluster tells which.
func (l *Ledger) WithSameSpec(id, specDigest string) []*Entry {
	return slices.DeleteFunc(slices.Clone(l.whole), func(h *Entry) bool { return h.ID == id || h.SpecDigest != specDigest })
}

// Inherit makes the twins that the user has given to the holder part of its own holding, as the next write will record.
func (l *Ledger) Inherit(id, specDigest string, isGiven func(twinID string) bool) {
	for _, twin := range l.WithSameSpec(id, specDigest) {
		if isGiven(twin.ID) {
			renamed := *twin
			renamed.ID = id
			l.whole = l.whole.without(twin.ID).union(record{&renamed})
		}
	}
}

// ManagerOf gives the field manager that the annotation of live has on record for an owner, or "" if it does not have
// that owner. An annotation that was restored with the object counts, and one that was copied from another does not.
func ManagerOf(live *unstructured.Unstructured, id string) string {
	stored, _ := readFrom(live.Object) // Whoever opens the record reports that it cannot be read.
	entry := stored.Entries.find(id)
	if entry == nil || !stored.isOf(live) {
		return ""
	}
	return entry.Manager
}

// CopyForState gives the holder's part of the annotation, or the empty string. It holds nothing secret.
func (l *Ledger) CopyForState(id string) string {
	h := l.annotation.find(id)
	if h == nil || h.inNote || slices.ContainsFunc(h.Claims, func(c RecordedClaim) bool { return l.IsSensitive(c.Path) }) {
		return ""
	}
	return record{h}.encode(header{UID: string(l.live.GetUID())})
}

// RecoverFromCopy puts a Copy back, as the next write will record, if somebody has stripped the annotation. Whoever did so may
// have written the whole object anew, so the claims that no longer hold are forgotten and get new originals.
// Other holders may have put theirs back already.
func (l *Ledger) RecoverFromCopy(id, copied string) {
	if l.annotation.find(id) != nil {
		return
	}
	// A copy that cannot be read is as good as none.
	stored, _ := decode(copied)
	h := stored.Entries.find(id)
	if h == nil || stored.UID != string(l.live.GetUID()) {
		return
	}
	// Where others are on record and the rest of ours is gone too, nothing was stripped: one of them took our place.
	othersOnRecord := slices.ContainsFunc(l.annotation, func(other *Entry) bool { return !other.isResidue() })
	if h.RestInCompanion && l.companion.find(id) == nil && othersOnRecord {
		return
	}
	h.Claims = slices.DeleteFunc(h.Claims, func(c RecordedClaim) bool { return !h.holds(c, l.object) })
	h.dropUnusedContainers()
	if l.companion.find(id) == nil {
		h.Announced = nil // An undo that was cut short has removed the write-only values already.
	}
	l.whole = join(l.annotation.with(h), l.companion)
}
