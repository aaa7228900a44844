package apply

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"maps"
	"slices"

	"terraform-provider-farrier/internal/base/field"
)

var contentFields = []string{"data", "stringData"}

func validateContent(secret map[string]any) error {
	for _, name := range contentFields {
		entries, ok := secret[name].(map[string]any)
		if !ok && secret[name] != nil {
			return fmt.Errorf("%s must be a map of strings", name)
		}
		for _, key := range slices.Sorted(maps.Keys(entries)) {
			text, ok := entries[key].(string)
			if !ok && entries[key] != nil {
				return fmt.Errorf("%s must be a string; put it in quotes", field.Path{name, key})
			}
			if _, err := base64.StdEncoding.DecodeString(text); err != nil && name == "data" {
				return fmt.Errorf("%s is not base64; put plain text in stringData", field.Path{name, key})
			}
		}
	}
	return nil
}

// encodeContent moves stringData into data. Server-side apply does not track what stringData sets, so a key that was
// sent in it would outlive its removal from the manifest.
func encodeContent(secret map[string]any) {
	data := map[string]any{}
	for key, value := range mapAt(secret, "data") {
		data[key] = base64.StdEncoding.EncodeToString(decoded(value))
	}
	for key, value := range mapAt(secret, "stringData") {
		text, _ := value.(string)
		data[key] = base64.StdEncoding.EncodeToString([]byte(text))
	}
	delete(secret, "stringData")
	delete(secret, "data")
	if len(data) > 0 {
		secret["data"] = data
	}
}

func decoded(value any) []byte {
	text, _ := value.(string)
	content, _ := base64.StdEncoding.DecodeString(text)
	return content
}

// contentDrift names the keys of a Secret that are not as they were applied. It compares with the manifest and not
// with a baseline, because nothing that is read from a Secret may be stored.
func (s State) contentDrift(live map[string]any, ignored []field.Path) []string {
	sent := map[string]any{"data": s.Applied["data"], "stringData": s.Applied["stringData"]}
	encodeContent(sent)

	var drift []string
	writeOnly := s.writeOnlyPaths().Below("data")
	for key, want := range mapAt(sent, "data") {
		isComputed := slices.ContainsFunc(ignored, func(path field.Path) bool { return isContent(path) && coversKey(path, key) })
		if isComputed || writeOnly.Below(key) != nil {
			continue
		}
		got, found := mapAt(live, "data")[key]
		if !found || !bytes.Equal(decoded(want), decoded(got)) {
			drift = append(drift, "data."+key)
		}
	}
	return drift
}

func isContent(path field.Path) bool { return path[0] == "data" || path[0] == "stringData" }

// coversKey reports whether a path into a Secret's content names the key, or all keys.
func coversKey(path field.Path, key string) bool { return len(path) == 1 || path[1] == key }
