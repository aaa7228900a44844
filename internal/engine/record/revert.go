package record

import (
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/sets"

	objectpath "terraform-provider-farrier/internal/engine/path"
)

// revert is the undoing of some of one entry's claims.
type revert struct {
	entry *Entry
	// going are the claims to undo, and staying all that anyone still holds.
	going, staying []RecordedClaim
	// always undoes a claim even if somebody has changed the value since.
	always bool

	before map[string]any
	edited *objectpath.Editor
	// returned counts the entries that were put back at the end of each list.
	returned map[string]int
}

// run gives a copy of object with the claims undone, and those of them whose paths have their originals again.
func (r revert) run(object map[string]any) (map[string]any, []RecordedClaim, error) {
	r.before, r.edited, r.returned = object, objectpath.NewEditor(runtime.DeepCopyJSON(object)), map[string]int{}
	if r.entry.NoUndo {
		return r.edited.Object(), nil, nil
	}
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
			return nil, nil, fmt.Errorf("giving back %s: %w", c, err)
		}
		restored = append(restored, c)
	}
	for _, c := range deepestFirst(r.entry.Containers) {
		if err := r.tidy(c); err != nil {
			return nil, nil, fmt.Errorf("giving back %s: %w", c.Path.Redacted(), err)
		}
	}
	return r.edited.Object(), restored, r.edited.Close()
}

func (r revert) mayUndo(c RecordedClaim) bool {
	if slices.ContainsFunc(r.staying, func(other RecordedClaim) bool { return other.overwrites(c.Path) }) {
		return false
	}
	// An original that is back already may be the work of an attempt that was cut short before it returned the field.
	if r.always || c.isOriginal(c.Path.Get(r.before)) {
		return true
	}
	// Putting back a field must not bring back a list entry that someone has removed since.
	return r.entry.holdsOrHeld(c, r.before) && c.Path.Parent().MissingEntry(r.before) == nil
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
	for _, other := range r.staying {
		if c.Path.Contains(other.Path) {
			if err := r.edited.Copy(other.Path, r.before); err != nil {
				return err
			}
		}
	}
	return nil
}

// tidy restores a container's order or text, or removes it if it was made for the claims that go.
func (r revert) tidy(c container) error {
	value, found := r.edited.Get(c.Path)
	within := func(recorded RecordedClaim) bool { return c.Path.Contains(recorded.Path) }
	covered := func(recorded RecordedClaim) bool { return recorded.overwrites(c.Path) }
	if !found || !slices.ContainsFunc(r.going, within) || slices.ContainsFunc(r.staying, covered) {
		return nil
	}
	needed := slices.ContainsFunc(r.staying, func(recorded RecordedClaim) bool { return within(recorded) && recorded.Op != Absent })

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
	case sets.New(c.Defaults...).HasAll(leafDigests(value)...):
		return r.edited.Remove(c.Path)
	case c.Path.Last().InList() && !r.always:
		return r.leaveWhole(c.Path)
	}
	return nil
}

// textStep finds how the entry's claims go into the text at path, if they do.
func (r revert) textStep(path objectpath.Path) (objectpath.Step, bool) {
	for _, c := range r.entry.Claims {
		if len(c.Path) > len(path) && c.Path[len(path)].InText() && path.Contains(c.Path) {
			return c.Path[len(path)], true
		}
	}
	return objectpath.Step{}, false
}

// leaveWhole keeps a list entry that we added and somebody else has added to. Half of it might be invalid or mean
// something else, so only its write-only values go.
func (r revert) leaveWhole(entry objectpath.Path) error {
	if err := r.edited.Copy(entry, r.before); err != nil {
		return err
	}
	for _, c := range r.going {
		isWriteOnlyValue := c.WriteOnly && c.Op == Equal
		if isWriteOnlyValue && entry.Contains(c.Path) && r.entry.holds(c, r.before) {
			if err := r.edited.Remove(c.Path); err != nil {
				return err
			}
		}
	}
	return nil
}

// withoutClaims is object as it would be had nobody claimed anything.
func (r record) withoutClaims(object map[string]any) (map[string]any, error) {
	// Twice, since a container that two entries share is empty only after both have left it.
	for range min(len(r), 2) {
		for _, entry := range r {
			reverted, _, err := revert{entry: entry, going: entry.Claims, always: true}.run(object)
			if err != nil {
				return nil, err
			}
			object = reverted
		}
	}
	return object, nil
}

func deepestFirst(containers []container) []container {
	return slices.SortedStableFunc(slices.Values(containers), func(a, b container) int { return len(b.Path) - len(a.Path) })
}

func leafDigests(value any) []string {
	var digests []string
	var walk func(at string, value any)
	walk = func(at string, value any) {
		if fields, isMap := value.(map[string]any); isMap {
			for name, child := range fields {
				walk(at+"/"+name, child)
			}
		} else if !objectpath.IsEmpty(value) {
			digests = append(digests, digest(at, value)[:8])
		}
	}
	walk("", value)
	return digests
}
