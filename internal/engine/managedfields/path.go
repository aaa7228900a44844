package managedfields

import (
	"iter"
	"maps"
	"slices"

	kjson "k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"
	"sigs.k8s.io/structured-merge-diff/v6/value"

	objectpath "terraform-provider-farrier/internal/engine/path"
)

// PathOf gives a path as managedFields writes it.
func PathOf(path objectpath.Path) fieldpath.Path {
	managed := make(fieldpath.Path, len(path))
	for i, step := range path {
		managed[i] = ElementOf(step)
	}
	return managed
}

// ElementOf gives one step as managedFields writes it.
func ElementOf(step objectpath.Step) fieldpath.PathElement {
	if step.InList() {
		return ListElement(slices.Sorted(maps.Keys(step.Key)), step.Minimal())
	}
	return fieldpath.FieldNameElement(step.Name)
}

// ListElement names a list entry as managedFields does: by its keys, or in a set by its value.
func ListElement(keys []string, item any) fieldpath.PathElement {
	if len(keys) == 0 {
		return fieldpath.PathElement{Value: new(value.NewValueInterface(item))}
	}
	fields, _ := item.(map[string]any)
	var key value.FieldList
	for _, name := range keys {
		if fields[name] != nil {
			key = append(key, value.Field{Name: name, Value: value.NewValueInterface(fields[name])})
		}
	}
	return fieldpath.PathElement{Key: &key}
}

// stepOf is the reverse of ElementOf. It fails for a position in a list, which no server writes.
func stepOf(element fieldpath.PathElement) (step objectpath.Step, ok bool) {
	switch {
	case element.FieldName != nil:
		return objectpath.Step{Name: *element.FieldName}, true
	case element.Value != nil:
		return objectpath.Step{Kind: objectpath.EntryStep, Entry: plain(*element.Value)}, true
	case element.Key != nil:
		key := map[string]any{}
		for _, field := range *element.Key {
			key[field.Name] = plain(field.Value)
		}
		return objectpath.Step{Kind: objectpath.KeyStep, Key: key}, true
	}
	return step, false
}

// plain gives a value as an unstructured object has it. fieldpath reads every number as a float.
func plain(v value.Value) (decoded any) {
	if v.IsString() {
		return v.AsString()
	}
	// Neither can fail, since the value was decoded from JSON.
	encoded, _ := value.ToJSON(v)
	_ = kjson.Unmarshal(encoded, &decoded)
	return decoded
}

// elementsOf gives the first element of each path in fields, some of them twice.
func elementsOf(fields *fieldpath.Set) []fieldpath.PathElement {
	return slices.AppendSeq(slices.Collect(fields.Members.All()), fields.Children.All())
}

// Steps gives each first step of the paths in fields, with the fields below it, in the order of their names in FieldsV1.
func Steps(fields *fieldpath.Set) iter.Seq2[objectpath.Step, *fieldpath.Set] {
	byName := map[string]fieldpath.PathElement{}
	for _, element := range elementsOf(fields) {
		name, _ := fieldpath.SerializePathElement(element) // It was decoded from that form.
		byName[name] = element
	}
	return func(yield func(objectpath.Step, *fieldpath.Set) bool) {
		for _, name := range slices.Sorted(maps.Keys(byName)) {
			if step, ok := stepOf(byName[name]); ok && !yield(step, fields.WithPrefix(byName[name])) {
				return
			}
		}
	}
}

// Covers reports whether a manifest sets the field at a path of managedFields.
func Covers(manifest any, path fieldpath.Path) bool {
	for _, element := range path {
		step, ok := stepOf(element)
		switch {
		case !ok:
		case step.InList():
			manifest = listEntry(manifest, step)
		default:
			manifest, _ = step.Get(manifest)
		}
		if manifest == nil {
			return false
		}
	}
	return true
}

// listEntry finds the entry of a manifest's list that the server stores under step, or nil. Unlike Step.Get, it finds
// one that leaves a key to its default.
func listEntry(list any, step objectpath.Step) any {
	items, _ := list.([]any)
	identity := objectpath.Identity(slices.Collect(maps.Keys(step.Key)))
	at := slices.Index(identity.Pair(items, []any{step.Minimal()}), 0)
	if at < 0 {
		return nil
	}
	return items[at]
}

// LabelOf gives the field that an element goes to, or the name of its list entry, or "".
func LabelOf(element fieldpath.PathElement) string {
	step, _ := stepOf(element)
	return step.Label()
}
