package record

import (
	"k8s.io/apimachinery/pkg/runtime"

	objectpath "terraform-provider-farrier/internal/engine/path"
)

// Apply makes the claims true of object, one after the other.
func Apply(object map[string]any, claims []Claim) error {
	editor := objectpath.NewEditor(object)
	for _, c := range claims {
		if err := c.apply(editor); err != nil {
			return err
		}
	}
	return editor.Close()
}

func (c Claim) apply(editor *objectpath.Editor) error {
	switch c.Op {
	case Absent:
		return editor.Remove(c.Path)
	case Present:
		if _, found := editor.Get(c.Path); found {
			return nil
		}
		return editor.Set(c.Path, c.Path[len(c.Path)-1].Minimal())
	}
	return editor.Set(c.Path, runtime.DeepCopyJSONValue(c.Value))
}
