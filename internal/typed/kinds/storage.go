package kinds

import (
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"terraform-provider-farrier/internal/base/document"
	"terraform-provider-farrier/internal/typed/schema"
)

const storageV1 = "storage.k8s.io/v1"

var storageKinds = []*Kind{{
	Names: withV1("persistent_volume"), APIVersion: "v1", Kind: "PersistentVolume", ClusterScoped: true, wait: waitForVolume,
	arguments: func() *schema.Field {
		return Reflect[corev1.PersistentVolume]().With("spec.claim_ref.namespace", schema.Default(metav1.NamespaceDefault)).
			With("spec.persistent_volume_source", schema.Described("Where the volume's data is."))
	},
}, {
	Names: withV1("persistent_volume_claim"), APIVersion: "v1", Kind: "PersistentVolumeClaim", wait: waitForBinding, replaceIf: storageShrunk,
	arguments:    Reflect[corev1.PersistentVolumeClaim],
	waitArgument: boolArgument("wait_until_bound", true, "Wait until the claim is bound to a volume."),
}, {
	Names: withV1("storage_class"), APIVersion: storageV1, Kind: "StorageClass", ClusterScoped: true,
	arguments: Reflect[storagev1.StorageClass],
}, {
	Names: withV1("csi_driver"), APIVersion: storageV1, Kind: "CSIDriver", ClusterScoped: true,
	arguments: Reflect[storagev1.CSIDriver],
}}

// storageShrunk replaces a claim that asks for less than it did. An unknown size does not, as the data would be lost.
func storageShrunk(prior, planned schema.Value, _ schema.PrivateState) []string {
	size := func(v schema.Value) (resource.Quantity, error) {
		text, _ := schema.Get(v, "spec", "resources", "requests", "storage").(string)
		return document.ParseQuantity(text)
	}
	before, errBefore := size(prior)
	after, errAfter := size(planned)
	if errBefore == nil && errAfter == nil && after.Cmp(before) < 0 {
		return []string{"spec.resources.requests"}
	}
	return nil
}
