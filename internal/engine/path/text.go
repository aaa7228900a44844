package path

import (
	"encoding/base64"
	"errors"
	"fmt"
	"reflect"
	"strings"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/utils/lru"

	"terraform-provider-farrier/internal/base/document"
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
	value, err = document.VerbatimKeys.Decode(text)
	if err != nil && !errors.Is(err, document.ErrEmpty) {
		return text, nil, err
	}
	parsed.Add(text, value)
	return text, value, nil
}

func (p Path) setInText(depth int, parent, value any) (any, error) {
	step := p[depth]
	text, old, err := step.readText(parent)
	if err != nil {
		return nil, fmt.Errorf("%s holds no document that a patch can go into: %w", p[:depth].Redacted(), err)
	}
	changed, err := p.set(depth+1, runtime.DeepCopyJSONValue(old), value)
	if _, remove := changed.(removed); err != nil || remove {
		return "", err
	}
	if reflect.DeepEqual(old, changed) {
		return parent, nil
	}
	text, err = p[:depth+1].rewrite(text, old, changed)
	if err != nil {
		return nil, fmt.Errorf("the document in %s cannot be edited in place: %w", p[:depth].Redacted(), err)
	}
	if step.Base64 {
		text = base64.StdEncoding.EncodeToString([]byte(text))
	}
	return text, nil
}

// rewrite changes the text that the path goes into from holding old to holding value.
func (p Path) rewrite(text string, old, value any) (string, error) {
	step := p.Last()
	if step.Original != "" {
		// An original that cannot be read only means that its formatting is lost.
		original, _, _ := step.readText(step.Original)
		return document.Revert(text, value, original)
	}
	// Only its name tells that a file with nothing in it is meant to be JSON.
	content := strings.TrimSpace(text)
	isBlank := IsEmpty(old) && (content == "" || content == "[]")
	if isBlank && strings.HasSuffix(p.Redacted(), ".json") {
		encoded, err := document.EncodeJSON(value)
		return strings.Replace(text, content, encoded, 1), err
	}
	return document.Rewrite(text, value)
}

// SameText reports whether now differs from original in layout alone: not in a value, how that is written, or a comment.
func (s Step) SameText(now any, original string) bool {
	text, _, err := s.readText(now)
	originalText, _, originalErr := s.readText(original)
	return err == nil && originalErr == nil && document.Equivalent(text, originalText)
}
