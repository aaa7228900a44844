package record

import (
	"fmt"
	"slices"
	"strings"

	objectpath "terraform-provider-farrier/internal/engine/path"
)

// ConflictError says that other holders want something else of some paths.
type ConflictError struct {
	// Paths are safe to show.
	Paths []string
	// ByOwner gives the same paths by the id of who holds them.
	ByOwner map[string][]objectpath.Path
}

func (e *ConflictError) Error() string {
	return fmt.Sprintf("another Farrier resource wants something else of %s; make the two agree, take it out of one, "+
		"or take it over with force_conflicts (force, in a type that has that)", strings.Join(e.Paths, ", "))
}

// yieldTo gives the record without the claims that the holder's write breaks, of those holdings that yields picks.
func (r record) yieldTo(owner Owner, claims []Claim, before, after map[string]any, yields func(*Entry) bool) record {
	for _, other := range r.without(owner.ID) {
		// An owner's claims stay as they are, beneath the newcomer's.
		if other.NoUndo || owner.goesBeneath(other) || !yields(other) {
			continue
		}
		kept := other.clone()
		kept.Claims = slices.DeleteFunc(kept.Claims, func(c RecordedClaim) bool { return other.isBroken(c, claims, before, after) })
		switch len(kept.Claims) {
		case len(other.Claims):
		case 0:
			r = r.without(other.ID)
		default:
			kept.SpecDigest = ""
			kept.dropUnusedContainers()
			r = r.with(kept)
		}
	}
	return r
}

// conflict gives a *ConflictError if the holder's write breaks another's claim.
func (r record) conflict(owner Owner, claims []Claim, before, after map[string]any) error {
	if owner.Force {
		return nil
	}
	conflict := &ConflictError{ByOwner: map[string][]objectpath.Path{}}
	for _, other := range r.without(owner.ID) {
		for _, c := range other.Claims {
			if !owner.goesBeneath(other) && other.isBroken(c, claims, before, after) {
				conflict.Paths = append(conflict.Paths, c.String())
				conflict.ByOwner[other.ID] = append(conflict.ByOwner[other.ID], c.Path)
			}
		}
	}
	if len(conflict.Paths) == 0 {
		return nil
	}
	conflict.Paths = slices.Compact(slices.Sorted(slices.Values(conflict.Paths)))
	return conflict
}

// goesBeneath reports whether the holder is an owner and other a patch, whose claims an owner's write leaves in place.
func (h Owner) goesBeneath(other *Entry) bool { return h.NoUndo && !other.IsAdoption() }

// isBroken reports whether a newcomer's claims, which turn before into after, go against h's claim.
func (h *Entry) isBroken(theirs RecordedClaim, claims []Claim, before, after map[string]any) bool {
	if h.holds(theirs, after) {
		return false
	}
	// An owner's claim that is covered already has nothing more to lose.
	overlaps := !h.NoUndo && slices.ContainsFunc(claims, func(ours Claim) bool { return ours.Op != Present && ours.Path.Contains(theirs.Path) })
	return overlaps || h.holds(theirs, before)
}

func (h *Entry) dropUnusedContainers() {
	h.Containers = slices.DeleteFunc(h.Containers, func(c container) bool {
		return !slices.ContainsFunc(h.Claims, func(recorded RecordedClaim) bool { return c.Path.Contains(recorded.Path) })
	})
}
