package path

// Reader looks up many paths in one object, with the results of Path's own methods. It remembers the long lists and the
// last document that it has been in, so the object must not change. It is not safe for concurrent use.
type Reader struct {
	object map[string]any
	// lists are by the address of their first entry.
	lists map[*any]*List
	last  readDocument
}

type readDocument struct {
	text   string
	base64 bool
	value  any
}

func NewReader(object map[string]any) *Reader { return &Reader{object: object} }

func (r *Reader) Object() map[string]any { return r.object }

// Get finds the value at the path. The value is not a copy.
func (r *Reader) Get(path Path) (value any, found bool) {
	value = r.object
	for _, step := range path {
		value, found = r.step(step, value)
		if !found {
			return nil, false
		}
	}
	return value, true
}

func (r *Reader) step(step Step, parent any) (any, bool) {
	if entries, _ := parent.([]any); step.InList() && len(entries) >= longList {
		return r.list(entries).Get(step)
	}
	text, isText := parent.(string)
	if !isText || !step.InText() {
		return step.Get(parent)
	}
	if text != r.last.text || step.Base64 != r.last.base64 {
		value, _ := step.Get(text)
		r.last = readDocument{text, step.Base64, value}
	}
	return r.last.value, r.last.value != nil
}

func (r *Reader) list(entries []any) *List {
	if r.lists == nil {
		r.lists = map[*any]*List{}
	}
	if !r.lists[&entries[0]].is(entries) {
		r.lists[&entries[0]] = NewList(entries)
	}
	return r.lists[&entries[0]]
}

// Exists reports whether there is a value at the path.
func (r *Reader) Exists(path Path) bool {
	_, found := r.Get(path)
	return found
}

// Map is Get for a map. It gives nil if there is none at the path.
func (r *Reader) Map(path Path) map[string]any {
	value, _ := r.Get(path)
	fields, _ := value.(map[string]any)
	return fields
}

// MissingEntry gives the path of the outermost list entry on path that the object lacks, or nil.
func (r *Reader) MissingEntry(path Path) Path {
	for i, step := range path {
		if step.InList() && !r.Exists(path[:i+1]) {
			return path[:i+1]
		}
	}
	return nil
}
