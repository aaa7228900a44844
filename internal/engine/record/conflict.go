package record

import (
	"fmt"
	"slices"
	"strings"

	objectpath "terraform-provider-farrier/internal/engine/path"
)

// ConflictError says that other owners want something else of some paths.
type ConflictError struct {
	// Paths are safe to show.
	Paths []string
	// ByOwner gives the same paths by the id of the owner that claims them.
	ByOwner map[string][]objectpath.Path
}

func (e *ConflictError) Error() string {
	return fmt.Sprintf("another Farrier resource wants something else of %s; make the two agree, take it out of one, "+
		"or take it over with force_conflicts (force, in a type that has that)", strings.Join(e.Paths, ", "))
}

// newcomer is an owner whose claims turn the object before into after.
type newcomer struct {
	Owner
	claims        *claimIndex
	before, after *objectpath.Reader
}

// yieldTo gives the record without the claims that the owner's write breaks, of those entries that yields picks.
func (r record) yieldTo(owner newcomer, yields func(*Entry) bool) record {
	for _, other := range r.without(owner.ID) {
		// A creator's claims stay as they are, beneath the newcomer's.
		if other.NoUndo || owner.goesBeneath(other) || !yields(other) {
			continue
		}
		kept := other.clone()
		kept.Claims = slices.DeleteFunc(kept.Claims, func(c RecordedClaim) bool { return owner.breaks(other, c) })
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

// conflict gives a *ConflictError if the owner's write breaks another's claim.
func (r record) conflict(owner newcomer) error {
	if owner.Force {
		return nil
	}
	conflict := &ConflictError{ByOwner: map[string][]objectpath.Path{}}
	for _, other := range r.without(owner.ID) {
		for _, c := range other.Claims {
			if !owner.goesBeneath(other) && owner.breaks(other, c) {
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

// goesBeneath reports whether o is the creator and other a patch, whose claims the creator's write leaves in place.
func (o Owner) goesBeneath(other *Entry) bool { return o.NoUndo && !other.IsAdoption() }

// breaks reports whether the newcomer's claims go against one of another entry's.
func (n newcomer) breaks(entry *Entry, theirs RecordedClaim) bool {
	if entry.holds(theirs, n.after) {
		return false
	}
	// A creator's claim that a patch covers already is not broken by another.
	overlaps := !entry.NoUndo && n.claims.overwrites(theirs.Path)
	return overlaps || entry.holds(theirs, n.before)
}

func (entry *Entry) dropUnusedContainers() {
	claims := indexClaims(entry.Claims)
	entry.Containers = slices.DeleteFunc(entry.Containers, func(c container) bool { return len(claims.Within(c.Path)) == 0 })
}
