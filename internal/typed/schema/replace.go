package schema

import (
	"reflect"
	"slices"
)

// RequiresReplace returns the Immutable fields that the plan changes. An inherited state holds much that the server added, so
// there only what the plan adds or alters counts, until an apply has put the configuration in its place.
func (f *Field) RequiresReplace(prior, planned Value, private PrivateState) []Path {
	neverApplied := private.Inherited && private.Kept == nil
	return f.replaced(prior, planned, neverApplied, nil)
}

func (f *Field) replaced(prior, planned Value, inherited bool, at Path) (paths []Path) {
	for _, c := range f.Fields {
		had, v := prior[c.Name], planned[c.Name]
		if reflect.DeepEqual(had, v) {
			continue
		}
		here := append(slices.Clip(at), Step{Field: c})
		switch {
		case c.Immutable:
			before, after := c.meaning(had), c.meaning(v)
			if inherited && !covers(before, after) || !inherited && !reflect.DeepEqual(before, after) {
				paths = append(paths, here)
			}
		case c.Type == Object && c.Collection == Single && v == Unknown:
			if c.hasImmutable() {
				paths = append(paths, here)
			}
		case c.Type == Object && c.Collection == Single:
			before, _ := had.(Value)
			after, _ := v.(Value)
			paths = append(paths, c.replaced(before, after, inherited, here)...)
		}
	}
	return paths
}

func (f *Field) hasImmutable() bool {
	return f.Immutable || slices.ContainsFunc(f.Fields, (*Field).hasImmutable)
}

// meaning returns the JSON of the immutable part of a value, without what the server would not store.
func (f *Field) meaning(v any) any {
	e := newEncoder()
	e.skip = func(c *Field, v any) bool {
		if entries, ok := v.(map[string]any); ok && (c.Type != Object || c.Pointer) {
			return c.Mutable || c.Type != Object && len(entries) == 0
		}
		return c.Mutable || !c.Pointer && empty(v)
	}
	holder := Value{f.Name: v}
	return e.object(&Field{Fields: []*Field{f}}, Change{Planned: holder, Config: holder}, "", false)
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
		if len(want) > 0 && reflect.TypeOf(want[0]) != reflect.TypeFor[Value]() && len(want) != len(entries) {
			return false
		}
		return within(want, entries, func(v, candidate any) bool { return covers(candidate, v) })
	}
	return have == want || have == nil && empty(want)
}
