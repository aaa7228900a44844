package document

import (
	"encoding/json"
	"errors"
	"io"
	"strings"
)

// errNotJSON hands the text to the YAML reader. JSON is tried first because YAML parsers refuse some of it, such as
// surrogate pairs and long keys.
var errNotJSON = errors.New("not JSON")

func decodeJSON(text string, limit int) ([]Located, error) {
	if start := strings.TrimSpace(text); start == "" || !strings.ContainsAny(start[:1], "{[/") {
		return nil, errNotJSON
	}
	reader := jsonReader{json.NewDecoder(strings.NewReader(text))}
	reader.UseNumber()

	var documents []Located
	line, counted := 1, 0
	for reader.More() {
		start := len(text) - len(strings.TrimLeft(text[reader.InputOffset():], " \t\r\n"))
		line += strings.Count(text[counted:start], "\n")
		counted = start

		value, err := reader.value(0)
		// Two maps in a row are never YAML, whose reader would blame the second for a mistake in any later one.
		isStream := len(documents) > 0 && text[start] == '{'
		if err != nil {
			err = explainJSON(text, int(reader.InputOffset()), err)
			if isStream && errors.Is(err, errNotJSON) {
				err = atLine(line, errors.New("the document that starts here is not valid JSON"))
			}
			return nil, err
		}
		if value != nil {
			documents = append(documents, Located{value, line})
		}
		if len(documents) > limit {
			return nil, ErrTooMany
		}
	}
	if _, err := reader.Token(); !errors.Is(err, io.EOF) {
		return nil, errNotJSON
	}
	return documents, nil
}

func explainJSON(text string, offset int, err error) error {
	if errors.Is(err, errNotJSON) {
		// YAML would take such a comment for part of a key or value, and say nothing.
		rest := strings.TrimLeft(text[offset:], " \t\r\n,:")
		if !strings.HasPrefix(rest, "//") && !strings.HasPrefix(rest, "/*") {
			return err
		}
		offset, err = len(text)-len(rest), errors.New("JSON has no comments; remove this one, or write YAML")
	}
	return atLine(1+strings.Count(text[:offset], "\n"), err)
}

// jsonReader walks tokens because json.Unmarshal lets the last of two equal keys win.
type jsonReader struct{ *json.Decoder }

func (r jsonReader) value(depth int) (any, error) {
	token, err := r.Token()
	if err != nil {
		return nil, errNotJSON
	}
	switch token := token.(type) {
	case json.Number:
		return jsonNumber(token)
	case json.Delim:
		if depth >= maxDepth {
			return nil, errTooDeep
		}
		if token == '{' {
			return r.object(depth + 1)
		}
		return r.array(depth + 1)
	}
	return token, nil
}

func (r jsonReader) object(depth int) (any, error) {
	object := map[string]any{}
	for r.More() {
		token, err := r.Token()
		key, ok := token.(string)
		if err != nil || !ok {
			return nil, errNotJSON
		}
		if has(object, key) {
			return nil, duplicateKey(key)
		}
		object[key], err = r.value(depth)
		if err != nil {
			return nil, err
		}
	}
	return object, r.end()
}

func (r jsonReader) array(depth int) (any, error) {
	array := []any{}
	for r.More() {
		item, err := r.value(depth)
		if err != nil {
			return nil, err
		}
		array = append(array, item)
	}
	return array, r.end()
}

func (r jsonReader) end() error {
	if _, err := r.Token(); err != nil {
		return errNotJSON
	}
	return nil
}

func jsonNumber(number json.Number) (any, error) {
	if !strings.ContainsAny(number.String(), ".eE") {
		integer, err := number.Int64()
		if err != nil {
			return nil, errBigInteger
		}
		return integer, nil
	}
	float, err := number.Float64()
	if err != nil {
		return nil, errNotFinite
	}
	return normalizeFloat(float)
}
