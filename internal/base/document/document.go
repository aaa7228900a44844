// Package document turns YAML or JSON text into plain Go values and back, and edits such text in place.
//
// A plain value is a map[string]any, []any, string, bool, int64, float64 or nil: what an unstructured Kubernetes
// object holds. Scalars are read as kubectl reads them, so yes is true, 0644 is 420, 2.0 is 2 and a date is a string.
//
// The text may be secret. An error gives a line and a cause, and may name a key, but never quotes a value.
//
// # Editing in place
//
// Rewrite and Revert keep comments, quotes and layout, which a YAML encoder would lose. They take these steps:
//
//  1. Parse the text into a source, whose nodes know their byte offsets (source.go, scan.go).
//  2. For each map or list that differs, work out the entries that it needs (entries.go, match.go).
//  3. Copy the text, changing only those entries (editor.go, edit_block.go, edit_flow.go). New values are rendered
//     in the document's own layout (render.go, layout.go).
//  4. Decode the result, and return it only if it holds exactly the wanted value (rewrite.go).
//
// As in the YAML specification, a block collection is laid out by indentation, a flow collection is between brackets,
// and a block scalar follows | or >. JSON is all flow. The original is the text before Farrier's edits. Only Revert
// has one, and passes its nodes down as orig, so that a reverted value gets its old formatting back.
package document

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

var (
	// ErrEmpty is Decode's error for text that holds no document.
	ErrEmpty = errors.New("the text holds no YAML or JSON document")
	// ErrSeveral is wrapped by Decode's error for text that holds more than one document.
	ErrSeveral = errors.New("one document is expected")
	// ErrTooMany is DecodeLocated's error for text that holds more documents than its limit.
	ErrTooMany = errors.New("the text holds too many documents")

	errBigInteger = errors.New("an integer does not fit in 64 bits; quote it if it is meant as text")
	errNotFinite  = errors.New("a number is infinite or not a number; quote it if it is meant as text")
)

// Keys says how to read a YAML key that looks like a boolean or a number.
type Keys int

const (
	// KubectlKeys reads the key on as "true", and 1.10 as "1.1".
	KubectlKeys Keys = iota
	// VerbatimKeys reads each key as it is written. It is for other programs' documents, which kubectl never reads.
	VerbatimKeys
)

// Decode reads text that holds exactly one document.
func Decode(text string) (any, error) { return KubectlKeys.Decode(text) }

// Decode reads text that holds exactly one document.
func (k Keys) Decode(text string) (any, error) {
	documents, err := k.decodeAll(text, math.MaxInt)
	switch {
	case err != nil:
		return nil, err
	case len(documents) == 0:
		return nil, ErrEmpty
	case len(documents) > 1:
		return nil, fmt.Errorf("%w, but the text holds %d", ErrSeveral, len(documents))
	}
	return documents[0].Value, nil
}

// DecodeAll reads every document of a YAML or JSON stream, leaving out those that are empty or null.
func DecodeAll(text string) ([]any, error) {
	documents, err := DecodeLocated(text, math.MaxInt)
	var values []any
	for _, document := range documents {
		values = append(values, document.Value)
	}
	return values, err
}

// Located is a document with its first line that is no comment or separator.
type Located struct {
	Value any
	Line  int
}

// DecodeLocated is DecodeAll with each document's line. It stops reading as soon as there are more than limit.
func DecodeLocated(text string, limit int) ([]Located, error) {
	return KubectlKeys.decodeAll(text, limit)
}

func (k Keys) decodeAll(text string, limit int) ([]Located, error) {
	if err := checkLength(text); err != nil {
		return nil, err
	}
	text, err := ToUTF8(text)
	if err != nil {
		return nil, err
	}
	if documents, err := decodeJSON(text, limit); !errors.Is(err, errNotJSON) {
		return documents, err
	}
	return k.decodeYAML(text, limit)
}

// ToUTF8 gives a file's text as UTF-8 without byte order marks.
func ToUTF8(text string) (string, error) {
	text, _, err := transform.String(unicode.BOMOverride(encoding.UTF8Validator), text)
	if err != nil {
		return "", errors.New("the text is not valid UTF-8; save it as UTF-8")
	}
	return withoutInnerBOMs(text), nil
}

const bom = "\ufeff"

// withoutInnerBOMs handles files that were concatenated, each with its own byte order mark.
func withoutInnerBOMs(text string) string { return strings.ReplaceAll(text, "\n"+bom, "\n") }

func IsJSON(text string) bool {
	return json.Valid([]byte(strings.TrimPrefix(text, bom)))
}

// normalizeFloat turns a whole number into an integer, because that is what the API server will return.
func normalizeFloat(number float64) (any, error) {
	switch {
	case math.IsInf(number, 0) || math.IsNaN(number):
		return nil, errNotFinite
	case number == math.Trunc(number) && math.Abs(number) < math.MaxInt64:
		return int64(number), nil
	}
	return number, nil
}

func duplicateKey(key string) error {
	return fmt.Errorf("the key %q appears twice in one map; remove one, or put --- between documents", key)
}

func atLine(line int, err error) error {
	return fmt.Errorf("line %d: %w", line, err)
}
