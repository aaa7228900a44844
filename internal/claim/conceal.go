package claim

import (
	"fmt"
	"slices"

	"terraform-provider-farrier/internal/objectpath"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
)

// Confidential reports whether path leads to the content of a Secret, of which kubectl keeps a copy in an annotation.
func Confidential(object map[string]any, path objectpath.Path) bool {
	return object["kind"] == "Secret" && object["apiVersion"] == "v1" && (path[0].Name == "data" || path[0].Name == "stringData" ||
		path.Overlaps(objectpath.Fields("metadata", "annotations", "kubectl.kubernetes.io/last-applied-configuration")))
}

// concealed gives the paths of the write-only claims, each cut short where it would itself give a value away.
func concealed(claims []Held, object map[string]any) []objectpath.Path {
	var paths []objectpath.Path
	for _, c := range claims {
		if !c.Secret || c.Op == Absent || Confidential(object, c.Path) {
			continue
		}
		path := c.Path
		if i := slices.IndexFunc(path, func(s objectpath.Step) bool {
			return s.Kind == objectpath.TextStep || s.InList() && (len(s.Key) != 1 || s.Key["name"] == nil)
		}); i >= 0 {
			path = path[:i]
		}
		if (c.Op == Equal || len(path) < len(c.Path)) && !slices.ContainsFunc(paths, path.Equal) {
			paths = append(paths, path)
		}
	}
	return paths
}

// Conceal gives object without its record, and without the write-only values that the record's annotation points at.
// It does not change object. A copy's record counts too, since the copy has the same values.
func Conceal(object map[string]any) (map[string]any, error) {
	text := (&unstructured.Unstructured{Object: object}).GetAnnotations()[Annotation]
	if text == "" {
		return object, nil
	}
	r, err := decode(text, "")
	if err != nil {
		return nil, fmt.Errorf("cannot use the annotation %s: %w", Annotation, err)
	}
	object = runtime.DeepCopyJSON(annotated(object, ""))
	for _, h := range r {
		for _, path := range h.Conceals {
			if err := path.Remove(object); err != nil {
				return nil, err
			}
		}
	}
	return object, nil
}

// Hides reports whether the live value at path may be a secret, which must be neither shown nor stored.
func (l *Ledger) Hides(path objectpath.Path) bool {
	return Confidential(l.object, path) || slices.ContainsFunc(l.whole, func(h *Holding) bool {
		return slices.ContainsFunc(h.Conceals, path.Overlaps) ||
			slices.ContainsFunc(h.Claims, func(c Held) bool { return c.Hidden && c.Path.Overlaps(path) })
	})
}

// HidesAny reports whether any holder has write-only values in the object.
func (l *Ledger) HidesAny() bool {
	return slices.ContainsFunc(l.whole, func(h *Holding) bool { return len(h.Conceals) > 0 || h.WriteOnly != "" })
}

// Conceal removes from object, which is a copy of the ledger's, the write-only values that the record points at.
// With the companion, those include a Secret's and those of holders that leave no annotation.
func (l *Ledger) Conceal(object map[string]any) error {
	for _, h := range l.whole {
		paths := slices.Concat(h.Conceals, concealed(h.Claims, l.object))
		for _, c := range h.Claims {
			if c.Secret && c.Op == Equal && Confidential(l.object, c.Path) {
				// A value inside a document takes the whole key with it.
				paths = append(paths, c.Path[:min(len(c.Path), 2)])
			}
		}
		for _, path := range paths {
			if err := path.Remove(object); err != nil {
				return err
			}
		}
	}
	return nil
}
