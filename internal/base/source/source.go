// Package source reads a set of Kubernetes objects from files, from a kustomize directory or from a value.
//
// The input holds Secrets. An error gives a place and a cause, and may name a key, but never quotes a value.
package source

import (
	"errors"
	"fmt"

	"terraform-provider-farrier/internal/base/document"
)

// The limits of one input. Each of its texts is also limited to document.MaxBytes.
const (
	MaxObjects = 2000
	MaxBytes   = 32 << 20
)

var (
	errTooMany  = fmt.Errorf("the input has more than %d objects, which is the limit; split it into several bundles", MaxObjects)
	errTooLarge = fmt.Errorf("the input is larger than %d MiB, which is the limit; split it into several bundles", MaxBytes>>20)
)

// Document is one Kubernetes object of the input.
type Document struct {
	// Object holds plain values, as package document gives them. It has an apiVersion and a kind, and is no List.
	Object map[string]any
	// Place says where the object is written, for messages: "manifests/a.yaml:12, item 3" or "content_wo[3]".
	Place string
}

// Content reads a value: a text, an object, or a list of those. Nulls are left out. The name starts each place.
func Content(name string, value any) ([]Document, error) {
	var in input
	entries, isList := value.([]any)
	if !isList {
		entries = []any{value}
	}
	for i, entry := range entries {
		place := name
		if isList {
			place = fmt.Sprintf("%s[%d]", name, i)
		}
		var err error
		if text, isText := entry.(string); isText {
			err = in.addText(place, ", line ", text)
		} else if entry != nil {
			err = in.addDocument(place, entry)
		}
		if err != nil {
			return nil, err
		}
	}
	return in.documents, nil
}

// input collects documents, within the limits.
type input struct {
	documents []Document
	// textBytes is the length of what was parsed. valueBytes is the size of the result, which aliases can make larger.
	textBytes, valueBytes int
}

// addText adds a stream of documents. The place of each is the name, the separator and its line.
func (in *input) addText(name, separator, text string) error {
	in.textBytes += len(text)
	if in.textBytes > MaxBytes {
		return fmt.Errorf("%s: %w", name, errTooLarge)
	}
	documents, err := decode(name, text)
	if err != nil {
		return err
	}
	for _, found := range documents {
		if err := in.addDocument(fmt.Sprintf("%s%s%d", name, separator, found.Line), found.Value); err != nil {
			return err
		}
	}
	return nil
}

func decode(name, text string) ([]document.Located, error) {
	documents, err := document.DecodeLocated(text, MaxObjects)
	if errors.Is(err, document.ErrTooMany) {
		err = errTooMany
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return documents, nil
}

func (in *input) addDocument(place string, value any) error {
	in.valueBytes += size(value)
	if in.valueBytes > MaxBytes {
		return fmt.Errorf("%s: %w", place, errTooLarge)
	}
	manifests, err := document.Unpack(value)
	if err != nil {
		return fmt.Errorf("%s: %w", place, err)
	}
	if len(in.documents)+len(manifests) > MaxObjects {
		return fmt.Errorf("%s: %w", place, errTooMany)
	}
	for _, manifest := range manifests {
		found := Document{Object: manifest.Object, Place: place}
		for _, item := range manifest.Items {
			found.Place += fmt.Sprintf(", item %d", item)
		}
		in.documents = append(in.documents, found)
	}
	return nil
}

// size is roughly the length of a value's shortest text.
func size(value any) int {
	total := 2
	switch value := value.(type) {
	case string:
		total += len(value)
	case []any:
		for _, item := range value {
			total += size(item)
		}
	case map[string]any:
		for key, item := range value {
			total += len(key) + size(item)
		}
	}
	return total
}
