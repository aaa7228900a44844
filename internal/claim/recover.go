package claim

import "slices"

// Inherit makes the holding of from part of to's, as the next write will record. It is for a resource that finds the
// work of an attempt whose result never reached the state.
func (l *Ledger) Inherit(from, to string) {
	if h := l.Holding(from); h != nil && from != to {
		renamed := *h
		renamed.ID = to
		l.whole = l.whole.without(from).union(record{&renamed})
	}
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
