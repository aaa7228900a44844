package managedfields

import (
	"slices"

	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"
)

// Layout tells how the server merges one value of an object: whole, or part by part. It is read from what the
// managers own, which spares every plan the download of the cluster's OpenAPI schema.
type Layout struct {
	// Whole says that the value is owned, and so replaced, in one piece.
	Whole bool
	// Parts are the owned fields inside the value, or nil.
	Parts *fieldpath.Set
}

// LayoutOf gives the layout of a whole object, from the fields of all its managers.
func LayoutOf(object map[string]any) Layout {
	owned := fieldpath.NewSet()
	for _, entry := range Of(object) {
		owned = owned.Union(entry.Fields)
	}
	return Layout{Parts: owned}
}

// At gives the layout of a field or list entry of the value.
func (l Layout) At(element fieldpath.PathElement) Layout {
	if l.Parts == nil {
		return Layout{Whole: l.Whole}
	}
	if parts, ok := l.Parts.Children.Get(element); ok {
		return Layout{Parts: parts}
	}
	// An owned list entry with nothing owned inside it is still merged field by field.
	return Layout{Whole: element.FieldName != nil && l.Has(element)}
}

// Field is At for a field.
func (l Layout) Field(name string) Layout { return l.At(fieldpath.FieldNameElement(name)) }

// Owned is At for the fields of some managers only, where Whole means that they own the value and no part of it.
func (l Layout) Owned(element fieldpath.PathElement) Layout {
	if l.Parts == nil {
		return Layout{}
	}
	parts, _ := l.Parts.Children.Get(element)
	return Layout{Parts: parts, Whole: parts == nil && l.Has(element)}
}

// Has reports whether a field or list entry is itself owned, and not only parts of it.
func (l Layout) Has(element fieldpath.PathElement) bool {
	return l.Parts != nil && l.Parts.Members.Has(element)
}

// IsOwned reports whether the value or any part of it is owned.
func (l Layout) IsOwned() bool { return l.Whole || l.Parts != nil }

// Keys gives the fields that identify the entries of a list, which are none in a set, and whether the list is merged
// entry by entry at all.
func (l Layout) Keys() (keys []string, merged bool) {
	if l.Parts == nil {
		return nil, false
	}
	for _, element := range elementsOf(l.Parts) {
		if element.Key == nil {
			continue
		}
		for _, key := range *element.Key {
			keys = append(keys, key.Name)
		}
	}
	slices.Sort(keys)
	return slices.Compact(keys), true
}
