// Package ranchersecret manages a Secret that Rancher reads on a cluster's behalf. The rancher2 provider has no
// write-only argument, so this is how a secret reaches it: by reference. The writing is package apply's.
package ranchersecret

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation"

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

	// anyType says that Type is only a preference.
	anyType bool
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
// type, and an imported one's cannot change. A new one gets the type that its creator needs.
func (s Secret) WithTypeOf(state *apply.State) Secret {
	s.anyType = true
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

// keyRule is what a type requires of a Secret's keys.
type keyRule struct {
	allOf, anyOf []string
	// closed says that its reader silently ignores any other key, which must therefore be a mistake.
	closed bool
}

var keyRules = map[string]keyRule{
	"rke.cattle.io/auth-config":           {anyOf: []string{"username", "password", "auth", "identityToken"}, closed: true},
	"kubernetes.io/basic-auth":            {anyOf: []string{"username", "password"}},
	"kubernetes.io/dockercfg":             {allOf: []string{".dockercfg"}},
	"kubernetes.io/dockerconfigjson":      {allOf: []string{".dockerconfigjson"}},
	"kubernetes.io/service-account-token": {},
	"kubernetes.io/ssh-auth":              {allOf: []string{"ssh-privatekey"}},
	"kubernetes.io/tls":                   {allOf: []string{"tls.crt", "tls.key"}},
}

// CheckType refuses a misspelling of a type that Kubernetes or Rancher gives a meaning. The API server would take it,
// and Rancher would then stall the cluster's provisioning.
func CheckType(secretType string) error {
	_, isKnown := keyRules[secretType]
	lower := strings.ToLower(secretType)
	isReserved := strings.HasPrefix(lower, "kubernetes.io/") || strings.HasPrefix(lower, "rke.cattle.io/auth")
	if isReserved && !isKnown {
		return fmt.Errorf("there is no Secret type %q; use one of %s, or %s", secretType, strings.Join(slices.Sorted(maps.Keys(keyRules)), ", "), DefaultType)
	}
	return nil
}

// CheckKeys compares the names of a Secret's keys with what its type requires.
func CheckKeys(secretType string, keys []string) error {
	rule := keyRules[secretType]
	for _, key := range slices.Sorted(slices.Values(keys)) {
		if validation.IsConfigMapKey(key) != nil {
			return fmt.Errorf("%q cannot be a Secret's key; use letters, digits, '-', '_' and '.'", key)
		}
		if rule.closed && !slices.Contains(rule.anyOf, key) {
			return fmt.Errorf("a Secret of type %s has no key %q; its keys are %s", secretType, key, strings.Join(rule.anyOf, ", "))
		}
	}
	has := func(key string) bool { return slices.Contains(keys, key) }
	absent := slices.DeleteFunc(slices.Clone(rule.allOf), has)
	if len(absent) > 0 {
		return fmt.Errorf("a Secret of type %s needs the key %s", secretType, strings.Join(absent, " and "))
	}
	if rule.anyOf != nil && !slices.ContainsFunc(rule.anyOf, has) {
		return fmt.Errorf("a Secret of type %s needs one of the keys %s", secretType, strings.Join(rule.anyOf, ", "))
	}
	return nil
}
