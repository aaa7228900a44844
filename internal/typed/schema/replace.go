package schema

import (
	"reflect"
	"slices"
)

// RequiresReplace returns the Immutable fields that the plan changes. An inherited state holds much that the server
// added, so there only what the plan adds or alters counts, until an apply has put the configuration in its place.
func (f *Field) RequiresReplace(prior, planned Value, private PrivateState) []Path {
	neverApplied := private.Imported && private.Kept == nil
	if neverApplied {
		return f.changedImmutables(prior, planned, covers, nil)
	}
	return f.changedImmutables(prior, planned, reflect.DeepEqual, nil)
}

func (f *Field) changedImmutables(prior, planned Value, unchanged func(before, after any) bool, path Path) (paths []Path) {
	for _, c := range f.Fields {
		had, v := prior[c.Name], planned[c.Name]
		if reflect.DeepEqual(had, v) {
			continue
		}
		here := append(slices.Clip(path), Step{Field: c})
		isSingleBlock := c.Type == Object && c.Collection == Single
		switch {
		case c.Mutability == Immutable:
			if !unchanged(c.immutableJSON(had), c.immutableJSON(v)) {
				paths = append(paths, here)
			}
		case isSingleBlock && v == Unknown:
			if c.hasImmutable() {
				paths = append(paths, here)
			}
		case isSingleBlock:
			before, _ := had.(Value)
			after, _ := v.(Value)
			paths = append(paths, c.changedImmutables(before, after, unchanged, here)...)
		}
	}
	return paths
}

func (f *Field) hasImmutable() bool {
	return f.Mutability == Immutable || slices.ContainsFunc(f.Fields, (*Field).hasImmutable)
}

// immutableJSON returns the JSON of the immutable part of a value, without what the server would not store.
func (f *Field) immutableJSON(v any) any {
	e := newEncoder()
	e.skip = func(c *Field, v any) bool { return c.Mutability == Mutable || c.storedAsAbsent(v) }
	arguments := Value{f.Name: v}
	return e.object(Tree(f), Change{Planned: arguments, Config: arguments}, "", false)
}

// storedAsAbsent reports whether the server cannot tell v from an absent field.
func (f *Field) storedAsAbsent(v any) bool {
	if entries, ok := v.(map[string]any); ok && f.Type != Object {
		return len(entries) == 0
	}
	return !f.Pointer && isZero(v)
}

// covers reports whether have holds all that want does, zeros aside. A list of objects may have further entries.
func covers(have, want any) bool {
	switch want := want.(type) {
	case map[string]any:
		entries, _ := have.(map[string]any)
		for key, v := range want {
			if !covers(entries[key], v) {
				return false
			}
		}
		return true
	case []any:
		entries, _ := have.([]any)
		ofScalars := len(want) > 0 && entryAt(want, 0) == nil
		if ofScalars && len(want) != len(entries) {
			return false
		}
		return isSubset(want, entries, func(v, candidate any) bool { return covers(candidate, v) })
	}
	return have == want || have == nil && isZero(want)
}
