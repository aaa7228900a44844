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

// IsHeldBy reports whether the annotation of live has the holder on record, even if it came with a restored copy.
func IsHeldBy(live *unstructured.Unstructured, id string) bool {
	stored, _ := readFrom(live.Object) // One that cannot be read proves nothing.
	return stored.isOf(live) && stored.Entries.find(id) != nil
}

// ManagerOf gives the field manager that the annotation of live has on record for the holder, or "".
func ManagerOf(live *unstructured.Unstructured, id string) string {
	stored, _ := readFrom(live.Object) // Whoever opens the record reports that it cannot be read.
	if h := stored.Entries.find(id); h != nil {
		return h.Manager
	}
	return ""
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
