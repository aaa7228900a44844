package apply_test

import (
	"testing"

	"terraform-provider-farrier/internal/base/document"
	"terraform-provider-farrier/internal/engine/apply"
)

func FuzzABundleGivesManifestsThatCanBeValidated(f *testing.F) {
	for _, seed := range []string{
		"{apiVersion: v1, kind: List, items: [{apiVersion: v1, kind: PodList, items: [{}, null]}]}",
		"{apiVersion: v1, kind: Secret, metadata: {name: a, annotations: [a]}, data: {a: 1}}\n---\n{apiVersion: v1, kind: AccessList, metadata: a}",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		documents, _ := document.DecodeAll(text)
		manifests, _ := document.Manifests(documents)
		for _, manifest := range manifests {
			spec := apply.Spec{Object: manifest.(map[string]any)}
			if ref := spec.Ref(); ref.APIVersion == "" || ref.Kind == "" || ref.Kind == "List" {
				t.Fatalf("%q gave %+v", text, ref)
			}
			if spec.Validate() != nil {
				continue
			}
			if _, err := apply.DecodeState(apply.Recover(spec, "uid").Encode()); err != nil {
				t.Fatalf("%q cannot be stored: %v", text, err)
			}
		}
	})
}
