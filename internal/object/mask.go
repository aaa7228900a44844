package object

import (
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"terraform-provider-farrier/internal/claim"
	"terraform-provider-farrier/internal/objectpath"
)

// Mask has the outline of a write-only document and none of its values. It maps keys, and the names of list entries,
// to further masks. An empty mask stands for a value, and nil for nothing.
type Mask map[string]Mask

func maskOf(value any) Mask {
	mask := Mask{}
	switch value := value.(type) {
	case map[string]any:
		for key, child := range value {
			if inner := maskOf(child); inner != nil {
				mask[key] = inner
			}
		}
	case []any:
		if !allNamed(value) {
			return mask
		}
		for _, item := range value {
			entry := maskOf(item)
			delete(entry, "name")
			mask[nameOf(item)] = entry
		}
	default:
		return mask
	}
	if len(mask) == 0 {
		return nil
	}
	return mask
}

func (m Mask) isValue() bool { return m != nil && len(m) == 0 }

func (m Mask) union(other Mask) Mask {
	switch {
	case m == nil || other.isValue():
		return other
	case other == nil || m.isValue():
		return m
	}
	united := maps.Clone(m)
	for key, inner := range other {
		united[key] = m[key].union(inner)
	}
	return united
}

// along gives the mask at a claim's path in object.
func (m Mask) along(path objectpath.Path, object any) Mask {
	for _, step := range path {
		if m.isValue() {
			break
		}
		if object, _ = step.Get(object); step.InList() {
			m = m[nameOf(object)]
		} else {
			m = m[step.Name]
		}
	}
	return m
}

// covers reports whether a path of managedFields leads to or through a write-only value.
func (m Mask) covers(path fieldpath.Path) bool {
	for _, element := range path {
		name := ""
		switch {
		case m.isValue():
			return true
		case element.FieldName != nil:
			name = *element.FieldName
		case element.Key != nil:
			for _, key := range *element.Key {
				if key.Name == "name" && key.Value.IsString() {
					name = key.Value.AsString()
				}
			}
		}
		m = m[name]
	}
	return m != nil
}

// paths names the masked values as claims do. Only object tells which of the mask's keys name list entries.
func (m Mask) paths(prefix string, object any) []string {
	if m.isValue() {
		return []string{strings.TrimPrefix(prefix, ".")}
	}
	var paths []string
	entries, _ := object.(map[string]any)
	for key, inner := range m {
		if items, isList := object.([]any); isList {
			paths = append(paths, inner.paths(prefix+"[name="+key+"]", named(items, key))...)
		} else {
			paths = append(paths, inner.paths(prefix+"."+key, entries[key])...)
		}
	}
	return paths
}

func named(items []any, name string) any {
	if at := slices.IndexFunc(items, func(item any) bool { return nameOf(item) == name }); at >= 0 {
		return items[at]
	}
	return nil
}

// concealed masks what the object's record says is write-only, whoever wrote it, and all of it if that cannot be read.
func concealed(live *unstructured.Unstructured) Mask {
	if mapAt(live.Object, "metadata", "annotations")[claim.Annotation] == nil {
		return nil
	}
	visible, err := claim.Conceal(live.Object)
	if err != nil {
		return Mask{}
	}
	return missing(live.Object, visible)
}

// missing masks the parts of full that part lacks.
func missing(full, part any) Mask {
	if equal(full, part) {
		return nil
	}
	mask := Mask{}
	switch full := full.(type) {
	case map[string]any:
		entries, _ := part.(map[string]any)
		for key, child := range full {
			if inner := missing(child, entries[key]); inner != nil {
				mask[key] = inner
			}
		}
	case []any:
		items, ok := part.([]any)
		if !ok || !allNamed(full) {
			return mask
		}
		for _, item := range full {
			if inner := missing(item, named(items, nameOf(item))); inner != nil {
				mask[nameOf(item)] = inner
			}
		}
	}
	return mask
}
