package apply

import (
	"k8s.io/apimachinery/pkg/runtime/schema"

	"terraform-provider-farrier/internal/client/kube"
	"terraform-provider-farrier/internal/run"
)

var crdKind = schema.GroupKind{Group: "apiextensions.k8s.io", Kind: "CustomResourceDefinition"}

// crdChange is the key under which a run notes a kind whose CRD it is about to change.
type crdChange struct {
	client *kube.Client
	kind   schema.GroupKind
}

// noteCRDChange remembers a CRD that is about to change. Until it has, the server would judge its objects by the old
// schema, and refuse the very field that the change adds.
func noteCRDChange(current *run.Run, client *kube.Client, spec Spec) {
	if groupKind(spec.Ref()) == crdKind {
		group, _ := mapAt(spec.Object, "spec")["group"].(string)
		kind, _ := mapAt(spec.Object, "spec", "names")["kind"].(string)
		current.Count(crdChange{client, schema.GroupKind{Group: group, Kind: kind}})
	}
}

func hasCRDChange(current *run.Run, client *kube.Client, ref kube.Ref) bool {
	return current.Counted(crdChange{client, groupKind(ref)})
}
