package document

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Manifests checks that each document is a Kubernetes object, and replaces a List with its items.
func Manifests(documents []any) ([]any, error) { return unpackEach("document", documents) }

// unpackEach unpacks documents or a List's items. The noun says which, for errors.
func unpackEach(noun string, documents []any) ([]any, error) {
	manifests := []any{}
	for i, document := range documents {
		found, err := unpack(document)
		if err != nil {
			return nil, fmt.Errorf("%s %d: %w", noun, i+1, err)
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
	if !IsList(manifest) {
		return []any{manifest}, nil
	}
	items, ok := manifest["items"].([]any)
	if !ok && manifest["items"] != nil {
		return nil, errors.New("items is no list")
	}
	// The API server leaves the kind out of the items of, say, a ConfigMapList.
	kind := strings.TrimSuffix(manifest["kind"].(string), "List")
	items = slices.Clone(items)
	for i, item := range items {
		if fields, ok := item.(map[string]any); ok && kind != "" {
			withKind := map[string]any{"apiVersion": manifest["apiVersion"], "kind": kind}
			maps.Copy(withKind, fields)
			items[i] = withKind
		}
	}
	return unpackEach("item", items)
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

// IsList tells a list of objects from an object of a kind such as AccessList, which has a name.
func IsList(manifest map[string]any) bool {
	kind, _ := manifest["kind"].(string)
	_, hasItems := manifest["items"]
	metadata, _ := manifest["metadata"].(map[string]any)
	isTypedList := strings.HasSuffix(kind, "List") && hasItems && metadata["name"] == nil
	return kind == "List" || isTypedList
}
