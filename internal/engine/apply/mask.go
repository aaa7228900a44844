package apply

import (
	"maps"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	objectpath "terraform-provider-farrier/internal/engine/path"
	"terraform-provider-farrier/internal/engine/record"
)

// Mask has the outline of a write-only document and none of its values. It maps keys, and the names of list entries,
// to further masks. An empty mask stands for a value, and nil for nothing. A mask is stored, and a key other than a name
// may be secret, so a list with such keys counts as one value.
type Mask map[string]Mask

func maskOf(value any) Mask { return maskOfField("", value) }

func maskOfField(name string, value any) Mask {
	mask := Mask{}
	switch value := value.(type) {
	case map[string]any:
		for key, child := range value {
			if inner := maskOfField(key, child); inner != nil {
				mask[key] = inner
			}
		}
	case []any:
		if !objectpath.IdentityOf(name, value, nil).ByName() {
			return mask
		}
		for _, item := range value {
			entry := maskOf(item)
			delete(entry, "name")
			mask[objectpath.NameOf(item)] = entry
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
	entry, _ := objectpath.Step{Kind: objectpath.KeyStep, Key: map[string]any{"name": name}}.Get(items)
	return entry
}

// concealed masks what the object's record says is write-only, whoever wrote it, and all of it if that cannot be read.
func concealed(live *unstructured.Unstructured) Mask {
	visible, err := record.Redact(live.Object)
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
		identity := objectpath.IdentityOf("", full, nil)
		if !ok || !identity.ByName() {
			return mask
		}
		for i, visible := range entriesAt(items, identity.Pair(full, items)) {
			if inner := missing(full[i], visible); inner != nil {
				mask[objectpath.NameOf(full[i])] = inner
			}
		}
	}
	return mask
}
