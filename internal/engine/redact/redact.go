// Package redact decides what of a Kubernetes object is secret, and so must be neither shown nor stored: a Secret's
// content, the values that Farrier wrote as write-only, and whatever repeats them. It needs no cluster.
//
// [Paths] is the one way to say where such values are. Package record stores them in the cluster, and a private state
// stores them as an [Outline]. Package redactor gathers them for an object that no resource manages.
package redact

import (
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	objectpath "terraform-provider-farrier/internal/engine/path"
)

// LastApplied is where kubectl keeps a copy of a whole manifest, a Secret's content included.
const LastApplied = "kubectl.kubernetes.io/last-applied-configuration"

// copies are the annotations in which kubectl, Rancher and kapp keep the whole of what they applied.
var copies = []string{LastApplied, "objectset.rio.cattle.io/applied", "kapp.k14s.io/original", "kapp.k14s.io/original-diff-md5"}

// IsCopy reports whether an annotation repeats the object's content.
func IsCopy(annotation string) bool { return slices.Contains(copies, annotation) }

// Of gives all that is secret in an object, which has write-only values at the given paths.
func Of(object map[string]any, writeOnly Paths) Paths {
	paths := writeOnly.With(Whole(object)...)
	if object["kind"] == "Secret" && object["apiVersion"] == "v1" {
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

// ForState gives a copy of object that a data source or an import may store.
func ForState(object map[string]any, writeOnly Paths) map[string]any {
	visible := runtime.DeepCopyJSON(Of(object, writeOnly).Redact(object))
	// It names the entries of lists by their values.
	unstructured.RemoveNestedField(visible, "metadata", "managedFields")
	return visible
}

// Paths says where an object has secret values. The paths themselves give nothing away.
type Paths []objectpath.Path

// Location cuts the path of a write-only value short where it would itself give a value away: at a document in a
// string, and at a list entry that is known by anything but its name.
func Location(path objectpath.Path) objectpath.Path {
	for i, step := range path {
		named := len(step.Key) == 1 && step.Key["name"] != nil
		if step.Kind == objectpath.TextStep || step.InList() && !named {
			return path[:i]
		}
	}
	return path
}

// With gives p and those of the paths that it lacks, and leaves p as it is.
func (p Paths) With(paths ...objectpath.Path) Paths {
	p = slices.Clip(p)
	for _, path := range paths {
		if !p.Has(path) {
			p = append(p, path)
		}
	}
	return p
}

func (p Paths) Has(path objectpath.Path) bool { return slices.ContainsFunc(p, path.Equal) }

// Overlaps reports whether the value at path is secret, is part of a secret, or has one in it.
func (p Paths) Overlaps(path objectpath.Path) bool { return slices.ContainsFunc(p, path.Overlaps) }

// Redact gives object without the secret values, and does not change it. With no paths, the result is no copy.
func (p Paths) Redact(object map[string]any) map[string]any {
	if len(p) == 0 {
		return object
	}
	object = runtime.DeepCopyJSON(object)
	for _, path := range p {
		// Only a change inside a document can fail, and a location never leads into one.
		_ = Location(path).Remove(object)
	}
	return object
}

// Below gives the paths that lead into a field, or into the list entry of that name, relative to it.
func (p Paths) Below(name string) (below Paths) {
	for _, path := range p {
		switch {
		case len(path) == 0:
			return Paths{path}
		case path[0].Label() == name:
			below = append(below, path[1:])
		}
	}
	return below
}

// IsWhole reports whether the value at which p starts is itself secret, and not only parts of it.
func (p Paths) IsWhole() bool { return p.Has(nil) }

// FoundIn gives the secret values that object does have at p, in a form that Below can follow: a list whose entries
// cannot be told apart by name is secret as a whole.
func (p Paths) FoundIn(object map[string]any) (found Paths) {
	for _, path := range p {
		path = Location(path)
		value, _ := path.Get(object)
		if value == nil {
			continue
		}
		for depth := range path {
			list := path[:depth].List(object)
			if list != nil && !objectpath.IdentityOf("", list, nil).ByName() {
				path, value = path[:depth], list
				break
			}
		}
		found = appendFields(found, path, value)
	}
	return found
}

// appendFields lists a map key by key, so that a key that it lacks is not secret, and can still show as drift.
func appendFields(paths Paths, at objectpath.Path, value any) Paths {
	fields, _ := value.(map[string]any)
	if len(fields) == 0 {
		return append(paths, at)
	}
	for name, child := range fields {
		paths = appendFields(paths, at.Field(name), child)
	}
	return paths
}
