package apply

import (
	"bytes"
	"maps"
	"slices"

	objectpath "terraform-provider-farrier/internal/engine/path"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"
	"sigs.k8s.io/structured-merge-diff/v6/value"
)

// fieldsOf gives the fields that one entry of managedFields owns. An entry that cannot be read owns none.
func fieldsOf(entry metav1.ManagedFieldsEntry) *fieldpath.Set {
	fields := fieldpath.NewSet()
	if entry.FieldsV1 == nil || fields.FromJSON(bytes.NewReader(entry.FieldsV1.GetRawBytes())) != nil {
		return fieldpath.NewSet()
	}
	return fields
}

// layout tells how the server merges one value of an object: whole, or part by part. It is read from what the
// managers own, which spares every plan the download of the cluster's OpenAPI schema.
type layout struct {
	// whole says that the value is owned, and so replaced, in one piece.
	whole bool
	parts *fieldpath.Set
}

func layoutOf(live *unstructured.Unstructured) layout {
	owned := fieldpath.NewSet()
	for _, entry := range live.GetManagedFields() {
		owned = owned.Union(fieldsOf(entry))
	}
	return layout{parts: owned}
}

func (l layout) at(element fieldpath.PathElement) layout {
	if l.parts == nil {
		return layout{whole: l.whole}
	}
	if parts, ok := l.parts.Children.Get(element); ok {
		return layout{parts: parts}
	}
	// An owned list entry with nothing owned inside it is still merged field by field.
	return layout{whole: element.FieldName != nil && l.parts.Members.Has(element)}
}

// owned is at for the fields of some managers only, where whole means that they own the value and no part of it.
func (l layout) owned(element fieldpath.PathElement) layout {
	if l.parts == nil {
		return layout{}
	}
	parts, _ := l.parts.Children.Get(element)
	return layout{parts: parts, whole: parts == nil && l.parts.Members.Has(element)}
}

func (l layout) has(element fieldpath.PathElement) bool {
	return l.parts != nil && l.parts.Members.Has(element)
}

func (l layout) isOwned() bool { return l.whole || l.parts != nil }

func (l layout) field(name string) layout { return l.at(fieldpath.PathElement{FieldName: &name}) }

// elementOf names a list entry as managedFields does: by its keys, or in a set by its value.
func elementOf(keys []string, item any) fieldpath.PathElement {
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

// managedPath spells a path as managedFields does.
func managedPath(path objectpath.Path) fieldpath.Path {
	managed := make(fieldpath.Path, len(path))
	for i, step := range path {
		managed[i] = managedElement(step)
	}
	return managed
}

func managedElement(step objectpath.Step) fieldpath.PathElement {
	if step.InList() {
		return elementOf(slices.Sorted(maps.Keys(step.Key)), step.Minimal())
	}
	return fieldpath.PathElement{FieldName: &step.Name}
}

// keys gives the fields that identify the entries of a list, which are none in a set, and whether the list is merged
// entry by entry at all.
func (l layout) keys() (keys []string, merged bool) {
	if l.parts == nil {
		return nil, false
	}
	note := func(element fieldpath.PathElement) {
		if element.Key == nil {
			return
		}
		for _, key := range *element.Key {
			if !slices.Contains(keys, key.Name) {
				keys = append(keys, key.Name)
			}
		}
	}
	l.parts.Members.Iterate(note)
	l.parts.Children.Iterate(note)
	slices.Sort(keys)
	return keys, true
}

// covers reports whether a document sets the field at a path of managedFields.
func covers(document any, path fieldpath.Path) bool {
	for _, element := range path {
		entries, _ := document.(map[string]any)
		items, _ := document.([]any)
		switch {
		case element.FieldName != nil:
			document = entries[*element.FieldName]
		case element.Key != nil:
			key, identity := map[string]any{}, objectpath.Identity{}
			for _, part := range *element.Key {
				key[part.Name], identity = plainNumber(part.Value.Unstructured()), append(identity, part.Name)
			}
			document = entryWith(identity, key, items)
		case element.Value != nil:
			document = entryWith(nil, plainNumber((*element.Value).Unstructured()), items)
		}
		if document == nil {
			return false
		}
	}
	return true
}

// entryWith finds the entry of a document's list that the server stores under key, or nil.
func entryWith(identity objectpath.Identity, key any, items []any) any {
	if at := slices.Index(identity.Pair(items, []any{key}), 0); at >= 0 {
		return items[at]
	}
	return nil
}

// plainNumber undoes the decoder of managedFields, which reads every number as a float.
func plainNumber(scalar any) any {
	if number, ok := scalar.(float64); ok && number == float64(int64(number)) {
		return int64(number)
	}
	return scalar
}
