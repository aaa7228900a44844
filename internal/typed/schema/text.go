package schema

import (
	"errors"
	"fmt"
	"math"
	"reflect"
	"time"

	"terraform-provider-farrier/internal/base/document"
)

// isObjectText reports whether an argument of the type is the text of what JSON has as an object.
func (t Type) isObjectText() bool { return t == YAMLObject || t == JSONObject }

// keepsEquivalent reports whether a live value that means the same as the argument is sent as it is.
func (f *Field) keepsEquivalent() bool {
	return f.isUnordered() || f.Type == Documents || f.Type == Seconds
}

// ParseObject reads the text of a YAMLObject or a JSONObject. Text without a document is an empty object.
func (t Type) ParseObject(text string) (map[string]any, error) {
	if t == JSONObject && text != "" && !document.IsJSON(text) {
		return nil, errors.New("must be JSON, as jsonencode gives it")
	}
	parsed, err := document.Decode(text)
	if errors.Is(err, document.ErrEmpty) {
		return map[string]any{}, nil
	} else if err != nil {
		return nil, fmt.Errorf("cannot be read: %w", err)
	}
	object, ok := parsed.(map[string]any)
	if !ok {
		return nil, errors.New("must hold a map of keys and values")
	}
	return object, nil
}

func (t Type) formatObject(object any) string {
	encode := document.EncodeYAML
	if t == JSONObject {
		encode = document.EncodeJSON
	}
	text, _ := encode(object) // What was decoded from JSON always encodes.
	return text
}

// SameDocuments reports whether two values are the same text, or texts that hold the same YAML or JSON documents.
func SameDocuments(a, b any) bool {
	first, isText := a.(string)
	second, isTextToo := b.(string)
	if !isText || !isTextToo {
		return false
	}
	if first == second {
		return true
	}
	want, err := document.DecodeAll(first)
	if err != nil {
		return false
	}
	got, err := document.DecodeAll(second)
	return err == nil && reflect.DeepEqual(want, got)
}

func encodeSeconds(seconds int64) (any, error) {
	if seconds < 0 || seconds > math.MaxInt32 {
		return nil, fmt.Errorf("must be a number of seconds from 0 to %d", math.MaxInt32)
	}
	return (time.Duration(seconds) * time.Second).String(), nil
}

// decodeSeconds gives 0 for what is no duration.
func decodeSeconds(live any) int64 {
	duration, _ := time.ParseDuration(fmt.Sprint(live))
	return int64(duration / time.Second)
}
