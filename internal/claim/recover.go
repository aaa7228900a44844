package claim

import (
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"terraform-provider-farrier/internal/run"
)

// Twins gives the holdings of other resources with the same configuration. One may be another state's, that of an
// instance which is being replaced, or the work of a create that was killed: nothing in the cluster tells which.
func (l *Ledger) Twins(id, intent string) []*Holding {
	return slices.DeleteFunc(slices.Clone(l.whole), func(h *Holding) bool { return h.ID == id || h.Intent != intent })
}

// Resume makes the twins that the user has called a killed run's part of the holder's own holding, as the next write
// will record.
func (l *Ledger) Resume(id, intent string) {
	for _, twin := range l.Twins(id, intent) {
		if run.Resumes(twin.ID) {
			renamed := *twin
			renamed.ID = id
			l.whole = l.whole.without(twin.ID).union(record{&renamed})
		}
	}
}

// IsHeldBy reports whether the annotation of live has the holder on record, even if it came with a restored copy.
func IsHeldBy(live *unstructured.Unstructured, id string) bool {
	r, _ := decode(live.GetAnnotations()[Annotation], "") // One that cannot be read proves nothing.
	return r.find(id) != nil
}

// Copy gives the holder's part of the annotation, or the empty string. It holds nothing secret.
func (l *Ledger) Copy(id string) string {
	h := l.annotation.find(id)
	if h == nil || slices.ContainsFunc(h.Claims, func(c Held) bool { return l.Hides(c.Path) }) {
		return ""
	}
	return record{h}.encode(string(l.live.GetUID()))
}

// Recall puts a Copy back, as the next write will record, if somebody has stripped the annotation. Whoever did so may
// have written the whole object anew, so the claims that no longer hold are forgotten and get new originals.
// Other holders may have put theirs back already.
func (l *Ledger) Recall(id, copied string) {
	if l.annotation.find(id) != nil {
		return
	}
	// A copy that cannot be read is as good as none.
	r, _ := decode(copied, string(l.live.GetUID()))
	h := r.find(id)
	// Where others are on record and the rest of ours is gone too, nothing was stripped: one of them took our place.
	if h == nil || h.Split && l.companion.find(id) == nil && len(l.annotation) > 0 {
		return
	}
	h.Claims = slices.DeleteFunc(h.Claims, func(c Held) bool { return !h.holds(c, l.object) })
	h.Containers = slices.DeleteFunc(h.Containers, func(c container) bool {
		return !slices.ContainsFunc(h.Claims, func(held Held) bool { return c.Path.Contains(held.Path) })
	})
	l.whole = join(l.annotation.with(h), l.companion)
}
