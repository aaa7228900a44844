package document

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v2"
)

// EncodeYAML writes a plain value as kubectl would: keys sorted, and strings quoted where they could be misread.
func EncodeYAML(value any) (string, error) {
	if hasMergeKey(value) {
		// The encoder would leave this key unquoted, which makes it a merge. JSON is YAML too.
		text, err := EncodeJSON(value)
		return text + "\n", err
	}
	text, err := yaml.Marshal(value)
	if err != nil {
		return "", fmt.Errorf("writing YAML: %w", err)
	}
	return string(text), nil
}

func hasMergeKey(value any) bool {
	switch value := value.(type) {
	case []any:
		return slices.ContainsFunc(value, hasMergeKey)
	case map[string]any:
		for key, child := range value {
			if key == "<<" || hasMergeKey(child) {
				return true
			}
		}
	}
	return false
}

// EncodeJSON writes a plain value as JSON on one line, with sorted keys and no final newline. A YAML parser reads
// the same value from it.
func EncodeJSON(value any) (string, error) {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		return "", fmt.Errorf("writing JSON: %w", err)
	}
	var escaped strings.Builder
	for _, r := range strings.TrimSuffix(text.String(), "\n") {
		if unsafeInYAML(r) {
			fmt.Fprintf(&escaped, `\u%04x`, r)
		} else {
			escaped.WriteRune(r)
		}
	}
	return escaped.String(), nil
}

// unsafeInYAML reports whether JSON writes a character as it is, although YAML refuses it or, for U+0085, reads a space.
func unsafeInYAML(r rune) bool {
	isControl := r >= 0x7f && r <= 0x9f
	return isControl || strings.ContainsRune("\ufeff\ufffe\uffff", r)
}
