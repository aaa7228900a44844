package path

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/runtime"
)

// Editor changes one object in many places, with the results of Path's own methods. Those rewrite a document in a
// string for each change, which for hundreds of rows takes minutes. An Editor keeps it open until a path leads
// elsewhere, so the object is whole only after Close. Nothing else may change the object until then.
type Editor struct {
	object map[string]any
	// text leads into the open document, and is nil if there is none. open holds it, under the name of its string.
	text    Path
	open    map[string]any
	changed bool
	err     error

	// list is the long list that the last path led through, or nil.
	list *List

	originals []original
}

// original is the string that a path once had.
type original struct {
	path Path
	text string
}

// NewEditor changes object in place.
func NewEditor(object map[string]any) *Editor { return &Editor{object: object} }

// Object is the edited object, which is whole only after Close.
func (e *Editor) Object() map[string]any { return e.object }

// UseOriginal says that the changes to the document at path undo earlier ones, before which its string was text. What
// they bring back then gets its formatting and its place from there.
func (e *Editor) UseOriginal(path Path, text string) {
	e.originals = append(e.originals, original{path, text})
}

func (e *Editor) withOriginals(path Path) Path {
	for _, o := range e.originals {
		if depth := len(o.path); depth < len(path) && o.path.Contains(path) {
			path = slices.Clone(path)
			path[depth].Original = o.text
		}
	}
	return path
}

// at gives the map and the path in it at which the object's path is now.
func (e *Editor) at(path Path) (map[string]any, Path) {
	path = e.withOriginals(path)
	depth := slices.IndexFunc(path, Step.InText) + 1
	if depth == 0 || depth == len(path) {
		e.flush()
		return e.object, path
	}
	name := path[:depth].Redacted()
	if !e.text.Equal(path[:depth]) {
		e.flush()
		document, found := path[:depth].Get(e.object)
		if !found {
			return e.object, path
		}
		e.text, e.open = path[:depth], map[string]any{name: runtime.DeepCopyJSONValue(document)}
	}
	return e.open, append(Fields(name), path[depth:]...)
}

func (e *Editor) flush() {
	if e.changed && e.text != nil {
		e.err = cmp.Or(e.err, e.text.Set(e.object, e.open[e.text.Redacted()]))
	}
	e.text, e.open, e.changed = nil, nil, false
}

// Close writes the open document back, and gives the first failure to do so.
func (e *Editor) Close() error {
	e.flush()
	return e.err
}

func (e *Editor) Get(path Path) (any, bool) {
	object, path := e.at(path)
	depth := e.openList(object, path)
	if depth < 0 {
		return path.Get(object)
	}
	entry, found := e.list.Get(path[depth])
	if !found {
		return nil, false
	}
	return path[depth+1:].Get(entry)
}

func (e *Editor) Set(path Path, value any) error {
	object, path := e.at(path)
	e.changed = true
	depth := e.openList(object, path)
	if depth < 0 {
		return path.Set(object, value)
	}

	// The change is made to a list that has at most the one entry, which then takes that entry's place.
	from, to := len(e.list.entries), len(e.list.entries)
	if at := e.list.Index(path[depth]); at >= 0 {
		from, to = at, at+1
	}
	path = slices.Clone(path)
	path[depth].Skip = 0
	changed, err := path.set(depth, slices.Clone(e.list.entries[from:to]), value)
	if err != nil {
		return err
	}
	e.list.replace(from, to, changed.([]any))
	return path[:depth].Set(object, e.list.entries)
}

func (e *Editor) Remove(path Path) error {
	if _, found := e.Get(path); !found {
		return nil
	}
	return e.Set(path, removed{})
}

// openList makes the outermost long list on the path the Editor's, and gives the depth of the step into it, or -1.
func (e *Editor) openList(value any, path Path) int {
	for depth, step := range path {
		if step.InText() {
			break // Its document is shared.
		}
		if entries, _ := value.([]any); step.InList() && len(entries) >= longList {
			if !e.list.is(entries) {
				e.list = NewList(entries)
			}
			return depth
		}
		value, _ = step.Get(value)
	}
	e.list = nil
	return -1
}

// Copy makes the path what it is in from.
func (e *Editor) Copy(path Path, from map[string]any) error {
	if value, found := path.Get(from); found {
		return e.Set(path, runtime.DeepCopyJSONValue(value))
	}
	return e.Remove(path)
}
