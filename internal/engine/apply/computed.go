package apply

import (
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"terraform-provider-farrier/internal/base/field"
	"terraform-provider-farrier/internal/engine/managedfields"
)

// keepComputed puts the live value of each computed field into body, unless the manifest asks for a new one.
func (s State) keepComputed(body map[string]any, spec Spec, live *unstructured.Unstructured) {
	if len(spec.Computed) == 0 || s.Applied == nil {
		return
	}
	root := s.root(live)
	wanted, current := withoutNulls(spec.Object), project(s.tracked(), live.Object, root)
	var computed computedFields
	for _, pattern := range spec.Computed {
		computed = append(computed, pattern.Expand(wanted)...)
	}
	for _, path := range computed {
		applied, _ := computed.follow(path, wanted, s.Applied, root)
		if applied == nil || !equal(path.Get(wanted), applied.Get(s.Applied)) {
			continue
		}
		if s.Ref.IsSecret() && isContent(path) {
			for key := range mapAt(body, "data") {
				if coversKey(path, key) {
					put(body, field.Path{"data", key}, mapAt(live.Object, "data")[key])
				}
			}
			continue
		}
		// The server keeps a field that we do not send, unless it is inside a value that we replace whole.
		found, inWhole := computed.follow(applied, s.Applied, current, root)
		if found != nil && (path.Get(body) != nil || inWhole) {
			put(body, path, WithoutNulls(found.Get(current)))
		}
	}
}

// computedFields are the paths of a manifest's computed fields. An index in one picks an entry of that manifest, and
// says nothing about where other documents have that entry.
type computedFields []field.Path

// follow turns a path of the manifest into the path of the same field in other, or nil if other lacks an entry on the
// way. It also reports whether the field is part of a value that the server replaces whole.
func (c computedFields) follow(path field.Path, manifest, other any, at cursor) (found field.Path, inWhole bool) {
	for depth, step := range path {
		inWhole = inWhole || at.whole()
		switch step := step.(type) {
		case string:
			found, at = found.Child(step), at.field(step)
		case int:
			ours, _ := path[:depth].Get(manifest).([]any)
			theirs, _ := found.Get(other).([]any)
			positions := c.pair(ours, theirs, at)
			if step >= len(ours) || positions[step] < 0 {
				return nil, false
			}
			keys, _ := at.layout.Keys()
			found = found.Child(positions[step])
			at = cursor{path: at.path.Child(step), layout: at.layout.At(managedfields.ListElement(keys, found.Get(other)))}
		}
	}
	return found, inWhole
}

// pair finds each of the manifest's entries in another version of its list.
func (c computedFields) pair(ours, theirs []any, at cursor) []int {
	identity := at.identity(ours)
	inside := c.inside(at.path)
	keyIsComputed := slices.ContainsFunc(inside, func(path field.Path) bool {
		return len(path) == 1 && slices.ContainsFunc(identity, func(key string) bool { return key == path[0] })
	})
	if identity != nil && !keyIsComputed {
		return identity.Pair(ours, theirs)
	}

	// Without keys an entry is known by its content, of which the computed fields are no part.
	identity = nil
	positions := identity.Pair(withoutFields(ours, inside), withoutFields(theirs, inside))
	for i := range positions {
		editedInPlace := positions[i] < 0 && len(ours) == len(theirs) && !slices.Contains(positions, i)
		if editedInPlace {
			positions[i] = i
		}
	}
	return positions
}

// inside gives the computed paths that lead into the entries of a list, relative to an entry. Any index on the way to
// the list matches any other, since entries may have moved.
func (c computedFields) inside(list field.Path) []field.Path {
	sameField := func(a, b any) bool {
		_, isIndex := a.(int)
		return isIndex || a == b
	}
	var paths []field.Path
	for _, path := range c {
		if len(path) <= len(list)+1 || !slices.EqualFunc(list, path[:len(list)], sameField) {
			continue
		}
		rest := path[len(list)+1:]
		if !slices.ContainsFunc(paths, func(known field.Path) bool { return slices.Equal(known, rest) }) {
			paths = append(paths, rest)
		}
	}
	return paths
}

func withoutFields(entries []any, paths []field.Path) []any {
	entries = slices.Clone(entries)
	for i := range entries {
		for _, path := range paths {
			entries[i] = withoutField(entries[i], path)
		}
	}
	return entries
}

// withoutField copies value without the field at path. An index in the path stands for every entry.
func withoutField(value any, path field.Path) any {
	if len(path) == 0 {
		return nil
	}
	switch value := value.(type) {
	case map[string]any:
		key, _ := path[0].(string)
		rest := maps.Clone(value)
		rest[key] = withoutField(value[key], path[1:])
		if rest[key] == nil {
			delete(rest, key)
		}
		return rest
	case []any:
		return withoutFields(value, []field.Path{path[1:]})
	}
	return value
}

// put sets a value in a map or list that document has already.
func put(document map[string]any, path field.Path, value any) {
	if value == nil {
		return
	}
	switch parent := path[:len(path)-1].Get(document).(type) {
	case map[string]any:
		if key, isKey := path[len(path)-1].(string); isKey {
			parent[key] = value
		}
	case []any:
		if at, isIndex := path[len(path)-1].(int); isIndex {
			parent[at] = value
		}
	}
}
