// Package cloudcredential manages one of Rancher's cloud credentials, which is a Secret in Rancher's own cluster. The
// writing is package apply's. For Harvester it also makes, checks and renews the kubeconfig.
package cloudcredential

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/validation"

	"terraform-provider-farrier/internal/client/kube"
	"terraform-provider-farrier/internal/engine/apply"
)

const (
	// HarvesterDriver is the driver of a credential that names a Harvester cluster.
	HarvesterDriver = "harvester"

	nameAnnotation        = "field.cattle.io/name"
	descriptionAnnotation = "field.cattle.io/description"

	// keyInfix is between the driver and the field in each of the Secret's keys.
	keyInfix = "credentialConfig-"
)

// Spec is what a resource wants.
type Spec struct {
	// Name is the one that Rancher shows. The Secret has another.
	Name, Description   string
	Labels, Annotations map[string]string
	Driver              string

	// Config and WriteOnly hold the driver's fields. With a Version, WriteOnly is written only when that changes.
	Config, WriteOnly map[string]string
	Version           string

	// Harvester names the cluster for which a kubeconfig is made. Rotate asks for a new one.
	Harvester string
	Rotate    bool

	// Partial says, at plan, that some values are unknown and were left out.
	Partial bool
}

// State is what a resource keeps between runs. It holds no secret.
type State struct {
	Secret apply.State
	// Harvester is that of the Spec which was last applied.
	Harvester string
	// Token names the token that Farrier has made for the kubeconfig, if it has made one.
	Token     string
	ExpiresAt time.Time
	Drift     []string
	// IsInherited says that an import or a move has brought it, and that it has not been applied since.
	IsInherited bool
}

// ID is how clusters name the credential.
func (s State) ID() string { return idOf(s.Secret.Ref) }

func idOf(ref kube.Ref) string { return ref.Namespace + ":" + ref.Name }

// ParseID names the Secret of a credential.
func ParseID(id string) (kube.Ref, error) {
	name, found := strings.CutPrefix(id, kube.CloudCredentialNamespace+":")
	if !found || validation.IsDNS1123Subdomain(name) != nil {
		return kube.Ref{}, fmt.Errorf("%q is not a cloud credential's id, such as %s:cc-x7k2p", id, kube.CloudCredentialNamespace)
	}
	return kube.Core("Secret", kube.CloudCredentialNamespace, name), nil
}

// Recover rebuilds the Secret's state, which Terraform withholds from the destroy of a tainted resource.
func Recover(ref kube.Ref, owner string) apply.State {
	return apply.Recover(apply.Spec{Object: ref.Object().Object, Owner: owner}, "")
}

// secret gives the Secret for the engine. own holds the annotations that no argument sets.
func (s Spec) secret(ref kube.Ref, own map[string]string) apply.Spec {
	annotations := map[string]string{}
	maps.Copy(annotations, s.Annotations)
	maps.Copy(annotations, own)
	annotations[nameAnnotation] = s.Name
	if s.Description != "" {
		annotations[descriptionAnnotation] = s.Description
	}
	object := ref.Object()
	object.SetAnnotations(annotations)
	if len(s.Labels) > 0 {
		object.SetLabels(s.Labels)
	}
	maps.Copy(object.Object, s.content(s.Config))
	// The whole Secret is the resource's, so a conflict with another field manager does not stop a write.
	return apply.Spec{Object: object.Object, WriteOnly: s.content(s.WriteOnly), WriteOnlyVersion: s.Version, Partial: s.Partial, Force: true}
}

// content gives the part of a Secret that holds these fields, or nil for none.
func (s Spec) content(fields map[string]string) map[string]any {
	if len(fields) == 0 {
		return nil
	}
	data := map[string]any{}
	for field, value := range fields {
		data[s.Driver+keyInfix+field] = value
	}
	return map[string]any{"stringData": data}
}

// appliedAnnotations gives those of the named annotations that the object has.
func appliedAnnotations(object map[string]any, names ...string) map[string]string {
	picked := map[string]string{}
	for name, value := range (&unstructured.Unstructured{Object: object}).GetAnnotations() {
		if slices.Contains(names, name) {
			picked[name] = value
		}
	}
	return picked
}

// IsReservedAnnotation reports whether an annotation is one that Farrier or Rancher writes.
func IsReservedAnnotation(name string) bool {
	return slices.Contains([]string{nameAnnotation, descriptionAnnotation, kube.CreatorAnnotation, tokensAnnotation, checksumAnnotation, expiryAnnotation}, name)
}

// CheckField refuses a name that Rancher would silently ignore, or that no driver has.
func CheckField(name string) error {
	if validation.IsConfigMapKey(name) != nil || strings.ContainsAny(name, "-_") {
		return fmt.Errorf("%q cannot be a field of a cloud credential; write it as Rancher's API does, such as secretKey", name)
	}
	return nil
}

// IsSecretField reports whether Rancher's own drivers keep a secret in a field of this name.
func IsSecretField(name string) bool {
	return slices.Contains([]string{
		"accessToken", "apiSecretKey", "authEncodedJson", "clientSecret", kubeconfigField, "password", "privateKeyContents", "secretKey", "token",
	}, name)
}
