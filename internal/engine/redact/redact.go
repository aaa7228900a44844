// Package redact decides what of a Kubernetes object is secret, and so must be neither shown nor stored: a Secret's
// content, the values that Farrier wrote as write-only, and whatever repeats them. It needs no cluster.
//
// [Paths] is the one way to say where such values are. Package record stores them in the cluster, and a private state
// stores them as an [Outline]. Package redactor gathers them for an object that no resource manages.
package redact

import (
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	objectpath "terraform-provider-farrier/internal/engine/path"
)

// LastApplied is where kubectl keeps a copy of a whole manifest, a Secret's content included.
const LastApplied = "kubectl.kubernetes.io/last-applied-configuration"

// copies are the annotations in which kubectl, Rancher and kapp keep the whole of what they applied.
var copies = []string{LastApplied, "objectset.rio.cattle.io/applied", "kapp.k14s.io/original", "kapp.k14s.io/original-diff-md5"}

// Of gives all that is secret in an object, which has write-only values at the given paths.
func Of(object map[string]any, writeOnly Paths) Paths {
	paths := writeOnly
	if isSecret(object) {
		paths = paths.With(objectpath.Fields("data"), objectpath.Fields("stringData"))
	}
	if len(paths) == 0 {
		return nil
	}
	for _, name := range copies {
		paths = paths.With(objectpath.Fields("metadata", "annotations", name))
	}
	return paths
}

// IsSecretContent reports whether path leads to the content of a Secret, or to a copy of that.
func IsSecretContent(object map[string]any, path objectpath.Path) bool {
	return Of(object, nil).Overlaps(path)
}

func isSecret(object map[string]any) bool {
	return object["kind"] == "Secret" && object["apiVersion"] == "v1"
}

// ForState gives a copy of object that a data source or an import may store.
func ForState(object map[string]any, writeOnly Paths) map[string]any {
	visible := runtime.DeepCopyJSON(Of(object, writeOnly).Redact(object))
	// It names the entries of lists by their values.
	unstructured.RemoveNestedField(visible, "metadata", "managedFields")
	return visible
}
