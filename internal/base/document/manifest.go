package document

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Manifests checks that each document is a Kubernetes object, and replaces a List with its items.
func Manifests(documents []any) ([]any, error) {
	manifests := []any{}
	for i, document := range documents {
		found, err := Unpack(document)
		if err != nil {
			return nil, fmt.Errorf("document %d: %w", i+1, err)
		}
		for _, manifest := range found {
			manifests = append(manifests, manifest.Object)
		}
	}
	return manifests, nil
}

// Manifest is one Kubernetes object of a document.
type Manifest struct {
	Object map[string]any
	// Items is the object's number, from 1, in each List around it. The outermost is first.
	Items []int
}

// Unpack checks that a document is a Kubernetes object, and gives it, or its items if it is a List.
func Unpack(document any) ([]Manifest, error) {
	if err := CheckManifest(document); err != nil {
		return nil, err
	}
	manifest := document.(map[string]any)
	if !IsList(manifest) {
		return []Manifest{{Object: manifest}}, nil
	}
	items, ok := manifest["items"].([]any)
	if !ok && manifest["items"] != nil {
		return nil, errors.New("items is no list")
	}
	// The API server leaves the kind out of the items of, say, a ConfigMapList.
	kind := strings.TrimSuffix(manifest["kind"].(string), "List")
	var manifests []Manifest
	for i, item := range items {
		if fields, ok := item.(map[string]any); ok && kind != "" {
			withKind := map[string]any{"apiVersion": manifest["apiVersion"], "kind": kind}
			maps.Copy(withKind, fields)
			item = withKind
		}
		found, err := Unpack(item)
		if err != nil {
			return nil, fmt.Errorf("item %d: %w", i+1, err)
		}
		for _, inner := range found {
			manifests = append(manifests, Manifest{inner.Object, slices.Insert(inner.Items, 0, i+1)})
		}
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

// IsList tells a list of objects from an object of a kind such as AccessList, which has a name.
func IsList(manifest map[string]any) bool {
	kind, _ := manifest["kind"].(string)
	_, hasItems := manifest["items"]
	metadata, _ := manifest["metadata"].(map[string]any)
	isTypedList := strings.HasSuffix(kind, "List") && hasItems && metadata["name"] == nil
	return kind == "List" || isTypedList
}
