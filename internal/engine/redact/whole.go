package redact

import (
	"maps"
	"slices"
	"strings"

	objectpath "terraform-provider-farrier/internal/engine/path"
)

// WholeAnnotation is "true" on an object that was written from a write-only value as a whole.
const WholeAnnotation = "farrier.io/write-only"

// IsWhole reports whether an object has the WholeAnnotation.
func IsWhole(object map[string]any) bool {
	value, _ := objectpath.Fields("metadata", "annotations", WholeAnnotation).Get(object)
	return value == "true"
}

// public are the top-level fields of such an object that say what it is, or that its controller writes.
var public = []string{"apiVersion", "kind", "metadata", "type", "status"}

// Whole gives what is secret in an object that has the WholeAnnotation, and nil for any other.
func Whole(object map[string]any) Paths {
	if !IsWhole(object) {
		return nil
	}
	paths := Paths{objectpath.Fields("metadata", "labels")}
	for _, name := range slices.Sorted(maps.Keys(object)) {
		if !slices.Contains(public, name) {
			paths = append(paths, objectpath.Fields(name))
		}
	}
	annotations := objectpath.Fields("metadata", "annotations")
	for _, key := range slices.Sorted(maps.Keys(annotations.Map(object))) {
		if !strings.HasPrefix(key, "farrier.io/") {
			paths = append(paths, annotations.Field(key))
		}
	}
	return paths
}
