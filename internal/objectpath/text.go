package objectpath

import (
	"encoding/base64"
	"errors"
	"fmt"
	"reflect"
	"strings"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/utils/lru"

	"terraform-provider-farrier/internal/document"
)

// parsed holds the documents of the texts that were last read, because each claim in a text reads it several times.
var parsed = lru.New(32)

// readText gives the text that a TextStep goes into, and the document in it, which is nil if there is none. The
// document is shared, and must not be changed.
func (s Step) readText(parent any) (text string, value any, err error) {
	text, isText := parent.(string)
	if !isText && parent != nil {
		return "", nil, errors.New("it is not text")
	}
	if s.Base64 {
		decoded, err := base64.StdEncoding.DecodeString(text)
		if err != nil {
			return "", nil, errors.New("it is not base64")
		}
		text = string(decoded)
	}
	if value, known := parsed.Get(text); known {
		return text, value, nil
	}
	if value, err = document.Decode(text); err != nil && !errors.Is(err, document.ErrEmpty) {
		return text, nil, err
	}
	parsed.Add(text, value)
	return text, value, nil
}

func (p Path) setInText(depth int, parent, value any) (any, error) {
	step := p[depth]
	text, old, err := step.readText(parent)
	if err != nil {
		return nil, fmt.Errorf("%s holds no document that a patch can go into: %w", p[:depth].Outline(), err)
	}
	changed, err := p.set(depth+1, runtime.DeepCopyJSONValue(old), value)
	if _, remove := changed.(removed); err != nil || remove {
		return "", err
	}
	if reflect.DeepEqual(old, changed) {
		return parent, nil
	}
	if text, err = document.Rewrite(text, changed); err != nil {
		return nil, fmt.Errorf("rewriting the document in %s: %w", p[:depth].Outline(), err)
	}
	if step.Base64 {
		text = base64.StdEncoding.EncodeToString([]byte(text))
	}
	return text, nil
}

// SameText reports whether now says nothing that original does not, in data or in a comment.
func (s Step) SameText(now any, original string) bool {
	text, value, err := s.readText(now)
	originalText, originalValue, originalErr := s.readText(original)
	if err != nil || originalErr != nil {
		return false
	}
	for line := range strings.Lines(text) {
		if _, comment, found := strings.Cut(line, "#"); found && !strings.Contains(originalText, strings.TrimSpace(comment)) {
			return false
		}
	}
	return reflect.DeepEqual(value, originalValue) || IsEmpty(value) && IsEmpty(originalValue)
}
