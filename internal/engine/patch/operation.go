package patch

import (
	"encoding/base64"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// operation is one step of a JSON patch (RFC 6902).
type operation struct {
	op         string
	path, from []string
	value      any
	// position is its place in the patch, from zero.
	position int
}

func (o operation) String() string {
	return fmt.Sprintf("operation %d (%s /%s)", o.position+1, o.op, strings.Join(o.path, "/"))
}

func parseOperations(patch any) ([]operation, error) {
	entries, isList := patch.([]any)
	if !isList {
		return nil, errors.New(`with type = "json" it must be a list of operations, each with op and path`)
	}
	operations := make([]operation, len(entries))
	for i, entry := range entries {
		if err := operations[i].parse(entry); err != nil {
			return nil, fmt.Errorf("operation %d: %w", i+1, err)
		}
		operations[i].position = i
	}
	return operations, nil
}

func (o *operation) parse(entry any) (err error) {
	fields, _ := entry.(map[string]any)
	o.op, _ = fields["op"].(string)
	value, hasValue := fields["value"]
	o.value = value
	switch o.op {
	case "add", "replace", "test":
		if !hasValue {
			return fmt.Errorf("%s needs a value", o.op)
		}
	case "copy", "move":
		o.from, err = parsePointer(fields["from"])
		if err != nil {
			return fmt.Errorf("from %w", err)
		}
	case "remove":
	default:
		return errors.New("op must be add, remove, replace, copy, move or test")
	}
	o.path, err = parsePointer(fields["path"])
	if err != nil {
		return fmt.Errorf("path %w", err)
	}
	if o.op == "move" && len(o.from) < len(o.path) && slices.Equal(o.from, o.path[:len(o.from)]) {
		return errors.New("a value cannot be moved into itself")
	}
	return nil
}

var unescape = strings.NewReplacer("~1", "/", "~0", "~")

func parsePointer(pointer any) ([]string, error) {
	text, _ := pointer.(string)
	rest, rooted := strings.CutPrefix(text, "/")
	if !rooted {
		return nil, errors.New("must start with a slash and name a field, as /spec/replicas does")
	}
	tokens := strings.Split(rest, "/")
	for i, token := range tokens {
		tokens[i] = unescape.Replace(token)
	}
	return tokens, nil
}

// asData turns an operation on a Secret's stringData into those on data that it amounts to.
func (o operation) asData() []operation {
	if o.path[0] != "stringData" {
		return []operation{o}
	}
	entries, whole := o.value.(map[string]any)
	if len(o.path) == 2 {
		entries, whole = map[string]any{o.path[1]: o.value}, true
	}
	if !whole {
		return []operation{o}
	}
	var operations []operation
	for _, name := range slices.Sorted(maps.Keys(entries)) {
		o.path, o.value = []string{"data", name}, entries[name]
		if o.op == "replace" {
			o.op = "add"
		}
		if text, isText := o.value.(string); isText {
			o.value = base64.StdEncoding.EncodeToString([]byte(text))
		}
		operations = append(operations, o)
	}
	return operations
}
