// Package kubeadm makes the bootstrap tokens with which machines join a kubeadm cluster,
// and finds the address and the CA hash that go with them.
//
// A Token is only text. Issuing it creates its Secret in kube-system, which makes it valid, and revoking it deletes that.
package kubeadm

import (
	"crypto/rand"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"terraform-provider-farrier/internal/base/versioned"
	"terraform-provider-farrier/internal/client/kube"
)

// Token is a bootstrap token. Its ID is public: the cluster shows it to anyone, in cluster-info.
type Token struct {
	ID     string
	Secret string
}

var tokenPattern = regexp.MustCompile(`^([a-z0-9]{6})\.([a-z0-9]{16})$`)

// ParseToken reads a token, without the white space or byte order mark that a file may put around it.
func ParseToken(text string) (Token, error) {
	parts := tokenPattern.FindStringSubmatch(strings.TrimSpace(strings.TrimPrefix(text, "\ufeff")))
	if parts == nil {
		return Token{}, errors.New(`a bootstrap token is 6 lower-case letters or digits, a dot, and 16 more; "kubeadm token generate" makes one`)
	}
	return Token{ID: parts[1], Secret: parts[2]}, nil
}

// NewToken makes a random token, whose secret has 80 bits.
func NewToken() Token {
	random := strings.ToLower(rand.Text())
	return Token{ID: random[:6], Secret: random[6:22]}
}

// Text gives the token as kubeadm takes it.
func (t Token) Text() string { return t.ID + "." + t.Secret }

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

// IsMarked reports whether an object is the Secret of a token that Farrier has made.
func IsMarked(object *unstructured.Unstructured) bool {
	return kube.RefOf(object).IsSecret() && kube.SecretData(object)[recordKey] != ""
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
