package apply

import (
	"errors"
	"fmt"
	"strings"
)

// Manifests checks that each document is a Kubernetes object, and puts the items of a List in its place.
func Manifests(documents []any) ([]any, error) {
	manifests := []any{}
	for i, document := range documents {
		found, err := unpack(document)
		if err != nil {
			return nil, fmt.Errorf("document %d: %w", i+1, err)
		}
		manifests = append(manifests, found...)
	}
	return manifests, nil
}

func unpack(document any) ([]any, error) {
	if err := CheckManifest(document); err != nil {
		return nil, err
	}
	manifest := document.(map[string]any)
	if !isList(manifest) {
		return []any{manifest}, nil
	}
	var manifests []any
	items, ok := manifest["items"].([]any)
	if !ok && manifest["items"] != nil {
		return nil, errors.New("items is no list")
	}
	for i, item := range items {
		// The API server leaves the kind out of the items of, say, a ConfigMapList.
		if kind := strings.TrimSuffix(manifest["kind"].(string), "List"); kind != "" {
			item = merge(map[string]any{"apiVersion": manifest["apiVersion"], "kind": kind}, item)
		}
		found, err := unpack(item)
		if err != nil {
			return nil, fmt.Errorf("item %d: %w", i+1, err)
		}
		manifests = append(manifests, found...)
	}
	return manifests, nil
}

// CheckManifest checks that a document is a map with an apiVersion and a kind.
func CheckManifest(document any) error {
	manifest, ok := document.(map[string]any)
	if !ok {
		return errors.New("a manifest is a map with apiVersion and kind, and this is no map")
	}
	for _, name := range []string{"apiVersion", "kind"} {
		if text, _ := manifest[name].(string); text == "" {
			return fmt.Errorf("%s is missing, or is no string", name)
		}
	}
	return nil
}

// isList tells a list of objects from an object of a kind such as AccessList, which has a name.
func isList(manifest map[string]any) bool {
	kind, _ := manifest["kind"].(string)
	_, hasItems := manifest["items"]
	return kind == "List" || strings.HasSuffix(kind, "List") && hasItems && mapAt(manifest, "metadata")["name"] == nil
}
