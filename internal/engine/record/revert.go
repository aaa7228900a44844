package record

import (
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/runtime"

	objectpath "terraform-provider-farrier/internal/engine/path"
)

// revert is the undoing of some of one entry's claims.
type revert struct {
	entry *Entry
	// going are the claims to undo, and staying all that anyone still holds.
	going   []RecordedClaim
	staying *claimIndex
	// before is a copy of the object that stays as it is. Without one, a claim is undone even if somebody has changed the
	// value since, and none may stay.
	before *objectpath.Reader

	edited *objectpath.Editor
	// claims are all of the entry's.
	claims *claimIndex
	// returned counts the entries that were put back at the end of each list.
	returned map[string]int
}

// run undoes the claims in object, and gives those of them whose paths have their originals again.
func (r revert) run(object map[string]any) ([]RecordedClaim, error) {
	if r.entry.NoUndo || len(r.going) == 0 {
		return nil, nil
	}
	r.edited, r.claims, r.returned = objectpath.NewEditor(object), indexClaims(r.entry.Claims), map[string]int{}
	for _, c := range r.entry.Containers {
		if c.Text != nil {
			r.edited.UseOriginal(c.Path, *c.Text)
		}
	}
	var restored []RecordedClaim
	// Backwards, so that the second of two equal entries goes before the first.
	for _, c := range slices.Backward(r.going) {
		if !r.mayUndo(c) {
			continue
		}
		if err := r.undo(c); err != nil {
			return nil, fmt.Errorf("giving back %s: %w", c, err)
		}
		restored = append(restored, c)
	}
	going := indexClaims(r.going)
	for _, c := range deepestFirst(r.entry.Containers) {
		if err := r.tidy(c, going.Within(c.Path)); err != nil {
			return nil, fmt.Errorf("giving back %s: %w", c.Path.Redacted(), err)
		}
	}
	return restored, r.edited.Close()
}

func (r revert) mayUndo(c RecordedClaim) bool {
	if r.staying.overwrites(c.Path) {
		return false
	}
	// An original that is back already may be the work of an attempt that was cut short before it returned the field.
	if r.before == nil || c.isOriginal(r.before.Get(c.Path)) {
		return true
	}
	// Putting back a field must not bring back a list entry that someone has removed since.
	return r.entry.holdsOrHeld(c, r.before) && r.before.MissingEntry(c.Path.Parent()) == nil
}

func (r revert) undo(c RecordedClaim) error {
	switch {
	case c.Op == Present || c.isOriginal(r.edited.Get(c.Path)):
		return nil
	case len(c.Original) == 0:
		if err := r.edited.Remove(c.Path); err != nil {
			return err
		}
	default:
		if _, found := r.edited.Get(c.Path); !found && c.Path.Last().InList() {
			r.returned[c.Path.Parent().String()]++
		}
		// Where the shape of the object has changed under the claim, there is nowhere to put the original.
		_ = r.edited.Set(c.Path, runtime.DeepCopyJSONValue(c.Original[0]))
	}
	for _, other := range r.staying.Within(c.Path) {
		if err := r.edited.Copy(other.Path, r.before.Object()); err != nil {
			return err
		}
	}
	return nil
}

// tidy restores a container's order or text, or removes it if it was made for going, the claims that go from it.
func (r revert) tidy(c container, going []*RecordedClaim) error {
	value, found := r.edited.Get(c.Path)
	if !found || len(going) == 0 || r.staying.overwrites(c.Path) {
		return nil
	}
	needed := slices.ContainsFunc(r.staying.Within(c.Path), func(staying *RecordedClaim) bool { return staying.Op != Absent })

	if list, isList := value.([]any); isList && c.Order != nil {
		returned := r.returned[c.Path.String()]
		if returned > 0 || !needed {
			return r.edited.Set(c.Path, c.Order.restore(list, min(returned, len(list))))
		}
	}
	step, isText := r.textStep(c.Path)
	switch {
	case needed:
	case c.Text != nil && step.SameText(value, *c.Text):
		return r.edited.Set(c.Path, *c.Text)
	case !c.Made:
	case isText:
		if step.SameText(value, "") {
			return r.edited.Remove(c.Path)
		}
	case c.hasOnlyDefaults(value):
		return r.edited.Remove(c.Path)
	case c.Path.Last().InList() && r.before != nil:
		return r.leaveWhole(c.Path, going)
	}
	return nil
}

// textStep finds how the entry's claims go into the text at path, if they do.
func (r revert) textStep(path objectpath.Path) (objectpath.Step, bool) {
	for _, c := range r.claims.Within(path) {
		if len(c.Path) > len(path) && c.Path[len(path)].InText() {
			return c.Path[len(path)], true
		}
	}
	return objectpath.Step{}, false
}

// leaveWhole keeps a list entry that we added and somebody else has added to. Half of it might be invalid or mean
// something else, so only its write-only values go.
func (r revert) leaveWhole(entry objectpath.Path, going []*RecordedClaim) error {
	if err := r.edited.Copy(entry, r.before.Object()); err != nil {
		return err
	}
	for _, c := range going {
		isWriteOnlyValue := c.WriteOnly && c.Op == Equal
		if isWriteOnlyValue && r.entry.holds(*c, r.before) {
			if err := r.edited.Remove(c.Path); err != nil {
				return err
			}
		}
	}
	return nil
}

// withoutClaims is object as it would be had nobody claimed anything.
func (r record) withoutClaims(object map[string]any) (map[string]any, error) {
	if len(r) == 0 {
		return object, nil
	}
	object = runtime.DeepCopyJSON(object)
	// Twice, since a container that two entries share is empty only after both have left it.
	for range min(len(r), 2) {
		for _, entry := range r {
			if _, err := (revert{entry: entry, going: entry.Claims, staying: indexClaims(nil)}).run(object); err != nil {
				return nil, err
			}
		}
	}
	return object, nil
}

func deepestFirst(containers []container) []container {
	return slices.SortedStableFunc(slices.Values(containers), func(a, b container) int { return len(b.Path) - len(a.Path) })
}

// hasOnlyDefaults stops at the first other leaf, since each of an object's patches asks it of the map that they share.
func (c container) hasOnlyDefaults(value any) bool {
	return everyLeaf("", value, func(digest string) bool { return slices.Contains(c.Defaults, digest) })
}

func leafDigests(value any) (digests []string) {
	everyLeaf("", value, func(digest string) bool {
		digests = append(digests, digest)
		return true
	})
	return digests
}

// everyLeaf reports whether the digest of each value below the maps of value is accepted.
func everyLeaf(at string, value any, accepts func(digest string) bool) bool {
	fields, isMap := value.(map[string]any)
	if !isMap {
		return objectpath.IsEmpty(value) || accepts(digest(at, value)[:8])
	}
	for name, child := range fields {
		if !everyLeaf(at+"/"+name, child, accepts) {
			return false
		}
	}
	return true
}
