package object

import (
	"fmt"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"terraform-provider-farrier/internal/claim"
	"terraform-provider-farrier/internal/kube"
)

// copies are the annotations in which kubectl, Rancher and kapp keep the whole of what they applied.
var copies = []string{lastApplied, "objectset.rio.cattle.io/applied", "kapp.k14s.io/original", "kapp.k14s.io/original-diff-md5"}

// Conceal copies an object without what must stay out of state: a Secret's content, write-only values, and the
// bookkeeping that may repeat them.
func Conceal(live *unstructured.Unstructured) (map[string]any, error) {
	visible, err := claim.Conceal(live.Object)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", kube.RefOf(live), err)
	}
	visible = runtime.DeepCopyJSON(visible)
	delete(mapAt(visible, "metadata"), "managedFields")
	isSecret := kube.RefOf(live).IsSecret()
	if isSecret {
		delete(visible, "data")
	}
	if isSecret || concealed(live) != nil {
		for _, key := range copies {
			delete(mapAt(visible, "metadata", "annotations"), key)
		}
	}
	return visible, nil
}
