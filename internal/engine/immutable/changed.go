package immutable

import (
	"maps"
	"reflect"
	"slices"

	"terraform-provider-farrier/internal/base/document"
	"terraform-provider-farrier/internal/base/field"
	objectpath "terraform-provider-farrier/internal/engine/path"
)

// Update describes a write over an object. None of its documents has nulls.
type Update struct {
	// Live is the object, and Result what the write makes of it before the server fills in its defaults.
	Live, Result map[string]any
	// Wanted is what the write sends, and Previous what the last one did.
	Wanted, Previous map[string]any
	// Partial says that unknown values were left out, so that nothing counts as removed.
	Partial bool
}

// Changed gives the places in which the update changes the fields. What it finds gets an object deleted, so it leaves
// out whatever may be the server's default or normalisation.
func Changed(fields []Field, u Update) (paths []field.Path) {
	for _, f := range fields {
		if !f.holdsFor(u) {
			continue
		}
		c := comparison{Field: f, partial: u.Partial}
		// A webhook may have changed what was sent, and would do so again.
		isEdited := c.between(u.Wanted, u.Previous) != nil || c.between(u.Previous, u.Wanted) != nil
		changed := c.between(u.Result, u.Live)
		if isEdited && changed != nil {
			paths = append(paths, changed)
		}
	}
	return paths
}

func (f Field) holdsFor(u Update) bool {
	switch {
	case f.OptIn && u.Live["immutable"] != true:
		return false
	case f.OnceSet && f.Path.Get(u.Live) == nil:
		return false
	}
	return f.Unless == nil || !f.Unless(u)
}

type comparison struct {
	Field
	partial bool
}

// between gives the first place in the field at which the object next departs from the object prior, or nil.
func (c comparison) between(next, prior map[string]any) field.Path {
	want, have := c.Path.Get(next), c.Path.Get(prior)
	if c.Exact && !c.partial {
		if reflect.DeepEqual(withoutEmpty(want), withoutEmpty(have)) {
			return nil
		}
		return c.Path
	}
	isRemoved := withoutEmpty(want) == nil && withoutEmpty(have) != nil
	if isRemoved && c.NoDefault && !c.partial {
		return c.Path
	}
	return c.difference(want, have, c.Path)
}

// difference looks only at what want sets.
func (c comparison) difference(want, have any, path field.Path) field.Path {
	if slices.Contains(c.Except, withoutIndexes(path).String()) {
		return nil
	}
	switch want := want.(type) {
	case map[string]any:
		fields, _ := have.(map[string]any)
		for _, name := range slices.Sorted(maps.Keys(want)) {
			if found := c.difference(want[name], fields[name], path.Child(name)); found != nil {
				return found
			}
		}
		return nil
	case []any:
		entries, _ := have.([]any)
		return c.listDifference(want, entries, path)
	}
	if mayBeStoredAs(want, have) {
		return nil
	}
	return path
}

func (c comparison) listDifference(want, have []any, path field.Path) field.Path {
	if len(want) != len(have) {
		// An empty list may get a default, and a partial one may lack entries.
		if len(want) == 0 || c.partial {
			return nil
		}
		return path
	}
	for i := range want {
		if found := c.difference(want[i], have[i], path.Child(i)); found != nil {
			return found
		}
	}
	return nil
}

// mayBeStoredAs reports whether the server may turn the scalar want into have.
func mayBeStoredAs(want, have any) bool {
	switch {
	case want == nil, want == "":
		return true
	case have == nil:
		return reflect.ValueOf(want).IsZero()
	}
	return want == have || document.SameQuantity(want, have)
}

func withoutIndexes(path field.Path) field.Path {
	return slices.DeleteFunc(slices.Clone(path), func(step any) bool {
		_, isIndex := step.(int)
		return isIndex
	})
}

// withoutEmpty copies a value without the empty maps and lists that the server does not store. It gives nil for one.
func withoutEmpty(value any) any {
	switch whole := value.(type) {
	case map[string]any:
		kept := map[string]any{}
		for name, child := range whole {
			child = withoutEmpty(child)
			if child != nil {
				kept[name] = child
			}
		}
		value = kept
	case []any:
		kept := make([]any, len(whole))
		for i, entry := range whole {
			kept[i] = withoutEmpty(entry)
		}
		value = kept
	}
	if objectpath.IsEmpty(value) {
		return nil
	}
	return value
}
