package path

import (
	"fmt"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/runtime"
)

// Get finds the value at the path. The value is not a copy.
func (p Path) Get(value any) (any, bool) {
	for _, step := range p {
		var found bool
		value, found = step.Get(value)
		if !found {
			return nil, false
		}
	}
	return value, true
}

// Exists reports whether there is a value at the path.
func (p Path) Exists(value any) bool {
	_, found := p.Get(value)
	return found
}

// Map is Get for a map. It gives nil if there is none at the path.
func (p Path) Map(object map[string]any) map[string]any {
	value, _ := p.Get(object)
	fields, _ := value.(map[string]any)
	return fields
}

// List is Get for a list. It gives nil if there is none at the path.
func (p Path) List(object map[string]any) []any {
	value, _ := p.Get(object)
	list, _ := value.([]any)
	return list
}

// Get takes one step down from parent.
func (s Step) Get(parent any) (any, bool) {
	switch s.Kind {
	case FieldStep:
		fields, _ := parent.(map[string]any)
		value, found := fields[s.Name]
		return value, found
	case TextStep:
		_, value, err := s.readText(parent)
		return value, err == nil && value != nil
	}
	list, _ := parent.([]any)
	i := s.Index(list)
	if i < 0 {
		return nil, false
	}
	return list[i], true
}

// Index is the position of the step's entry in list, or -1.
func (s Step) Index(list []any) int {
	skip := s.Skip
	for i, entry := range list {
		if s.Matches(entry) {
			if skip == 0 {
				return i
			}
			skip--
		}
	}
	return -1
}

// Count is how many entries of list have the step's identity.
func (s Step) Count(list []any) (count int) {
	for _, entry := range list {
		if s.Matches(entry) {
			count++
		}
	}
	return count
}

func (s Step) Matches(entry any) bool {
	if s.Kind == EntryStep {
		return identical(entry, s.Entry)
	}
	fields, isMap := entry.(map[string]any)
	for name := range s.Key {
		if !identical(KeyValue(fields, name), KeyValue(s.Key, name)) {
			return false
		}
	}
	return isMap
}

// Minimal is the smallest value that the step would find: a list entry with only its keys, or an empty map.
func (s Step) Minimal() any {
	if s.Kind == EntryStep {
		return runtime.DeepCopyJSONValue(s.Entry)
	}
	fields := map[string]any{}
	for name, value := range s.Key {
		if value != nil {
			fields[name] = runtime.DeepCopyJSONValue(value)
		}
	}
	return fields
}

// Set puts value at the path, making what is missing on the way. A new list entry goes last.
func (p Path) Set(object map[string]any, value any) error {
	_, err := p.set(0, object, value)
	return err
}

// With gives object with value at a path of fields, or with nothing there for nil. It leaves object as it is, and
// copies only the maps on the way.
func (p Path) With(object map[string]any, value any) map[string]any {
	if len(p) > 1 {
		value = p[1:].With(p[:1].Map(object), value)
	}
	changed := map[string]any{}
	maps.Copy(changed, object)
	changed[p[0].Name] = value
	if value == nil {
		delete(changed, p[0].Name)
	}
	return changed
}

// Remove takes away the value at the path, if there is one.
func (p Path) Remove(object map[string]any) error {
	if !p.Exists(object) {
		return nil
	}
	_, err := p.set(0, object, removed{})
	return err
}

// removed stands for the value of a path that is being taken away.
type removed struct{}

// set gives parent back with the rest of the path, from depth on, changed.
func (p Path) set(depth int, parent, value any) (any, error) {
	if depth == len(p) {
		return value, nil
	}
	step := p[depth]
	if step.Kind == TextStep {
		return p.setInText(depth, parent, value)
	}
	// The position comes first, since the change may be to the entry's key.
	list, isList := parent.([]any)
	i := step.Index(list)
	child, found := step.Get(parent)
	if !found && step.InList() {
		child = step.Minimal()
	}
	child, err := p.set(depth+1, child, value)
	if err != nil {
		return nil, err
	}
	_, remove := child.(removed)

	if step.Kind == FieldStep {
		fields, isMap := parent.(map[string]any)
		switch {
		case !isMap && parent != nil:
			return nil, fmt.Errorf("%s is not a map, so it has no field %q", p[:depth].Redacted(), step.Name)
		case remove:
			delete(fields, step.Name)
		case fields == nil:
			fields = map[string]any{step.Name: child}
		default:
			fields[step.Name] = child
		}
		return fields, nil
	}

	switch {
	case !isList && parent != nil:
		return nil, fmt.Errorf("%s is not a list, so it has no entries", p[:depth].Redacted())
	case remove:
		return slices.Delete(list, i, i+1), nil
	case i < 0:
		return append(list, child), nil
	}
	list[i] = child
	return list, nil
}

// IsEmpty reports whether value is nil, or a map or list with nothing in it.
func IsEmpty(value any) bool {
	switch value := value.(type) {
	case map[string]any:
		return len(value) == 0
	case []any:
		return len(value) == 0
	}
	return value == nil
}

// HasMaps reports whether value is or holds a map. Any other value is replaced whole, and gets no defaults.
func HasMaps(value any) bool {
	_, isMap := value.(map[string]any)
	entries, _ := value.([]any)
	return isMap || slices.ContainsFunc(entries, HasMaps)
}
