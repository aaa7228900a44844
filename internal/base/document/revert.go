package document

import (
	"bytes"
	"encoding/json"
	"errors"
	"reflect"
	"slices"
	"strings"
	"unicode"

	"k8s.io/apimachinery/pkg/runtime"
)

// Revert is Rewrite for undoing edits of original. A value that goes back to what it was there also gets its formatting
// and position back. A key that came from a << merge does so again, and a map or list that was null is null once empty.
func Revert(text string, value any, original string) (string, error) {
	orig, err := parse(original, VerbatimKeys)
	if err != nil {
		return Rewrite(text, value)
	}
	restored, err := VerbatimKeys.rewrite(text, runtime.DeepCopyJSONValue(value), orig.root)
	if err != nil || restored == original {
		return restored, err
	}
	if sameValue(VerbatimKeys, restored, original) && isRewriteOf(text, original) {
		return original, nil
	}
	// Farrier 0.2.0 wrote whole documents with an encoder. Such text has no comments or formatting that anybody chose.
	if isEncoded(text) && sameValue(KubectlKeys, restored, original) {
		return original, nil
	}
	return restored, nil
}

// isRewriteOf reports whether text is what Rewrite makes of original, and so has nobody else's comment or layout.
func isRewriteOf(text, original string) bool {
	value, _ := VerbatimKeys.Decode(text)
	rewritten, err := Rewrite(original, value)
	return err == nil && rewritten == text
}

// Equivalent reports whether two texts differ at most in white space, punctuation and the order of keys. They have the
// same value and the same comments, and 1.10 is not 1.1. An empty map or list is as good as no document.
func Equivalent(a, b string) bool {
	return a == b || slices.Equal(sortedWords(a), sortedWords(b)) && sameValue(VerbatimKeys, a, b)
}

func sortedWords(text string) []string {
	separates := func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '.' }
	// Encoders put this tag before the << that implies it.
	words := strings.FieldsFunc(strings.ReplaceAll(text, "!!merge ", ""), separates)
	slices.Sort(words)
	return words
}

func sameValue(keys Keys, a, b string) bool {
	var values []any
	for _, text := range []string{a, b} {
		value, err := keys.Decode(text)
		if err != nil && !errors.Is(err, ErrEmpty) {
			return false
		}
		if isEmptyCollection(value) {
			value = nil
		}
		values = append(values, value)
	}
	return reflect.DeepEqual(values[0], values[1])
}

// isEncoded reports whether text is exactly what an encoder gives for its value.
func isEncoded(text string) bool {
	value, _ := VerbatimKeys.Decode(text)
	if !IsJSON(text) {
		encoded, _ := EncodeYAML(value)
		return text == encoded
	}
	compact := compactJSON(value)
	var indented bytes.Buffer
	_ = json.Indent(&indented, []byte(compact), "", "  ")
	text = strings.TrimRight(text, " \r\n")
	return text == compact || text == indented.String()
}
