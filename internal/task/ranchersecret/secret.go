// Package ranchersecret manages a Secret that Rancher reads on a cluster's behalf. The rancher2 provider has no
// write-only argument, so this is how a secret reaches it: by reference. The writing is package apply's.
package ranchersecret

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"terraform-provider-farrier/internal/client/kube"
	"terraform-provider-farrier/internal/engine/apply"
)

// Where Rancher looks unless told otherwise.
const (
	DefaultCluster   = "local"
	DefaultNamespace = "fleet-default"
	DefaultType      = "Opaque"
)

// AuthorizationAnnotations both list the clusters that may use a Secret. Rancher checks the first for secret://
// references and the second for selector files, and notices new content only through the second.
var AuthorizationAnnotations = []string{"v2prov-secret-authorized-for-cluster", "rke.cattle.io/object-authorized-for-clusters"}

// Secret is what a resource wants.
type Secret struct {
	Namespace, Name, Type string
	Labels, Annotations   map[string]string
	AuthorizedClusters    []string
	// Owner is the resource's owner id. A state of 0.2.0 has none.
	Owner string

	// Data is write-only. With a Version, it is written only when the Version changes.
	Data    map[string]string
	Version string
	// Partial says, at plan, that some values are unknown and were left out.
	Partial bool
}

// Reference is how rancher2_cluster_v2 names the Secret.
func (s Secret) Reference() string { return "secret://" + s.Namespace + ":" + s.Name }

func (s Secret) Ref() kube.Ref { return kube.Core("Secret", s.Namespace, s.Name) }

func (s Secret) spec() apply.Spec {
	object := s.Ref().Object()
	object.Object["type"] = s.Type
	if len(s.Labels) > 0 {
		object.SetLabels(s.Labels)
	}
	annotations := map[string]string{}
	maps.Copy(annotations, s.Annotations)
	if len(s.AuthorizedClusters) > 0 {
		for _, name := range AuthorizationAnnotations {
			// Rancher does not trim the entries.
			annotations[name] = strings.Join(slices.Sorted(slices.Values(s.AuthorizedClusters)), ",")
		}
	}
	if len(annotations) > 0 {
		object.SetAnnotations(annotations)
	}
	// The whole Secret is the resource's, so a conflict with another field manager does not stop a write.
	spec := apply.Spec{Object: object.Object, WriteOnlyVersion: s.Version, Partial: s.Partial, Owner: s.Owner, Force: true}
	if len(s.Data) > 0 {
		spec.WriteOnly = map[string]any{}
		_ = unstructured.SetNestedStringMap(spec.WriteOnly, s.Data, "stringData") // An empty map has nothing in the way.
	}
	return spec
}

// WithTypeOf gives the Secret the type of the state's, if there is one. Rancher reads a kubeconfig from a Secret of any
// type, and an imported one's cannot change.
func (s Secret) WithTypeOf(state *apply.State) Secret {
	if state != nil && state.Ref == s.Ref() {
		if was, ok := state.Applied["type"].(string); ok {
			s.Type = was
		}
	}
	return s
}

// noUID stands for a uid that was never seen, and matches no object.
const noUID types.UID = "unknown"

// DecodeState reads the private state of the resource that has this Secret. Terraform withholds that from the destroy
// of a tainted resource. Without the uid as well, the state stands only for a Secret that bears the resource's mark.
func (s Secret) DecodeState(encoded []byte, uid string) (apply.State, error) {
	recovered := apply.Recover(s.spec(), cmp.Or(types.UID(uid), noUID))
	if encoded == nil {
		return recovered, nil
	}
	state, err := apply.DecodeState(encoded)
	state.Owner = cmp.Or(state.Owner, recovered.Owner) // 0.2.0 gave an import none.
	return state, err
}

// UID gives what DecodeState takes: the uid of the state's Secret, or "" if none has been seen. The state may be nil.
func UID(state *apply.State) string {
	if state == nil || state.UID == noUID {
		return ""
	}
	return string(state.UID)
}
