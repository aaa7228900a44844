package kube

import (
	"encoding/base64"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// SecretData gives the content of a Secret that the server has sent, as text by key. A nil Secret has none.
func SecretData(secret *unstructured.Unstructured) map[string]string {
	if secret == nil {
		return nil
	}
	data, _, _ := unstructured.NestedStringMap(secret.Object, "data")
	for key, encoded := range data {
		text, _ := base64.StdEncoding.DecodeString(encoded) // The server sends nothing else.
		data[key] = string(text)
	}
	return data
}
