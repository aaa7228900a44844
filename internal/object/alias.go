package object

import (
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"
)

// podSpecs are where the built-in kinds keep the spec of the pods that they make.
var podSpecs = [][]string{{"spec", "template", "spec"}, {"spec", "jobTemplate", "spec", "template", "spec"}}

// dropServiceAccount makes the removal of a serviceAccountName that only this write's manager has set take effect.
// The server copies it into the older alias serviceAccount, and back if it is merely left out, so the pods would keep
// the account's rights.
func (w *write) dropServiceAccount(body, live *unstructured.Unstructured) {
	if w.state.Adopted {
		return
	}
	for _, at := range podSpecs {
		pod, running := mapAt(body.Object, at...), mapAt(live.Object, at...)
		if pod == nil || running["serviceAccount"] == nil || !isUnset(pod["serviceAccountName"]) || !isUnset(pod["serviceAccount"]) {
			continue
		}
		var path fieldpath.Path
		for _, name := range append(slices.Clip(at), "serviceAccountName") {
			path = append(path, fieldpath.PathElement{FieldName: &name})
		}
		var owners []string
		for _, entry := range live.GetManagedFields() {
			if fieldsOf(entry).Has(path) {
				owners = append(owners, entry.Manager)
			}
		}
		if slices.Equal(owners, []string{w.state.Manager}) {
			pod["serviceAccountName"], pod["serviceAccount"] = "", ""
		}
	}
}

func isUnset(name any) bool { return name == nil || name == "" }
