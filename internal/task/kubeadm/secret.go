package kubeadm

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"terraform-provider-farrier/internal/base/versioned"
	"terraform-provider-farrier/internal/client/kube"
)

const (
	// recordKey marks a token's Secret as Farrier's, and holds a copy of what was written, by which a refresh
	// sees changes without knowing the token. Kubernetes and kubeadm ignore keys that they do not know.
	recordKey     = "farrier-record"
	recordVersion = 1

	secretKey = "token-secret"
)

type record struct {
	Version int               `json:"version"`
	OwnerID string            `json:"holder,omitempty"`
	Written map[string]string `json:"written"`
}

func secretRef(id string) kube.Ref { return kube.Core("Secret", "kube-system", "bootstrap-token-"+id) }

// secret gives the Secret that "kubeadm token create" would make, with the record.
func (t Token) secret(issued IssuedToken) *unstructured.Unstructured {
	written := map[string]string{
		"description":                    "Made by the Farrier Terraform provider",
		"token-id":                       t.ID,
		secretKey:                        t.Secret,
		"expiration":                     issued.Expires.UTC().Format(time.RFC3339),
		"usage-bootstrap-authentication": "true",
		"usage-bootstrap-signing":        "true",
		"auth-extra-groups":              "system:bootstrappers:kubeadm:default-node-token",
	}
	encoded, _ := json.Marshal(record{Version: recordVersion, OwnerID: issued.OwnerID, Written: written}) // Strings always encode.
	data := map[string]any{recordKey: base64.StdEncoding.EncodeToString(encoded)}
	for key, value := range written {
		data[key] = base64.StdEncoding.EncodeToString([]byte(value))
	}
	secret := secretRef(t.ID).Object()
	secret.Object["type"], secret.Object["data"] = "bootstrap.kubernetes.io/token", data
	return secret
}

// liveSecret is a token's Secret as the cluster has it.
type liveSecret struct {
	*unstructured.Unstructured
	data    map[string]string
	ownerID string
	written map[string]string // nil if the Secret has no record, and so is not Farrier's
}

func readSecret(client *kube.Client, secret *unstructured.Unstructured) (liveSecret, error) {
	s := liveSecret{Unstructured: secret, data: kube.SecretData(secret)}
	var r record
	err := json.Unmarshal([]byte(s.data[recordKey]), &r)
	if newer := versioned.Check(r.Version, recordVersion); newer != nil {
		return s, fmt.Errorf("cluster %q: the record in %s %w", client.Name(), kube.RefOf(secret), newer)
	}
	if err == nil {
		s.ownerID, s.written = r.OwnerID, r.Written
	}
	return s, nil
}

// changed lists the paths whose values are not what Farrier wrote.
func (s liveSecret) changed() []string {
	if s.written == nil {
		return []string{"data." + recordKey}
	}
	var paths []string
	for _, key := range slices.Sorted(maps.Keys(s.written)) {
		if s.data[key] != s.written[key] {
			paths = append(paths, "data."+key)
		}
	}
	return paths
}
