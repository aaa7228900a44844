package document

import (
	"errors"
	"fmt"
	"io"
	"strings"

	"go.yaml.in/yaml/v3"
)

func decodeYAML(text string) ([]any, error) {
	decoder := yaml.NewDecoder(strings.NewReader(text))
	var reader yamlReader
	var documents []any
	for {
		var root yaml.Node
		if err := decoder.Decode(&root); errors.Is(err, io.EOF) {
			return documents, nil
		} else if err != nil {
			return nil, explainYAML(text, err)
		}
		for _, node := range root.Content {
			value, err := reader.value(node, 0)
			if err != nil {
				return nil, err
			}
			if value != nil {
				documents = append(documents, value)
			}
		}
	}
}

// explainYAML rewords the parser's errors. They are fixed phrases, except the one that quotes an anchor: that
// "anchor" is usually a password that starts with an asterisk.
func explainYAML(text string, err error) error {
	message := strings.TrimPrefix(err.Error(), "yaml: ")
	switch {
	case strings.Contains(message, "unknown anchor"):
		message = "an alias refers to no anchor; quote a value that starts with *"
	case strings.Contains(message, "exceeded max depth"):
		return errTooDeep
	case strings.HasPrefix(strings.TrimSpace(text), "```"):
		message = "it starts with a Markdown fence; remove the lines with ```"
	case strings.Contains(text, ":\u00a0") || strings.Contains(text, "\n\u00a0"):
		message += "; the text has no-break spaces (U+00A0) where YAML needs plain ones"
	case strings.Contains(message, "cannot start any token"):
		message += "; indent with spaces, not tabs, and quote a value that starts with @, % or `"
	}
	return fmt.Errorf("not valid YAML or JSON: %s", message)
}

// yamlReader builds plain values from the parser's nodes, which know their lines and how a scalar was written.
type yamlReader struct {
	openAliases int
	aliasBytes  int
}

func (r *yamlReader) value(node *yaml.Node, depth int) (any, error) {
	if r.openAliases > 0 {
		if r.aliasBytes += max(len(node.Value), 16); r.aliasBytes > MaxAliasBytes {
			return nil, fmt.Errorf("YAML aliases expand to more than %d MiB, which is the limit", MaxAliasBytes>>20)
		}
	}
	switch {
	case node.Kind == yaml.AliasNode:
		r.openAliases++
		defer func() { r.openAliases-- }()
		return r.value(node.Alias, depth)
	case node.Kind == yaml.ScalarNode:
		value, err := scalar(node)
		if err != nil {
			return nil, atLine(node.Line, err)
		}
		return value, nil
	case depth >= MaxDepth:
		return nil, atLine(node.Line, errTooDeep)
	case node.Kind == yaml.MappingNode:
		return r.mapping(node, depth+1)
	}
	return r.sequence(node, depth+1)
}

func (r *yamlReader) sequence(node *yaml.Node, depth int) (any, error) {
	items := make([]any, len(node.Content))
	for i, child := range node.Content {
		var err error
		if items[i], err = r.value(child, depth); err != nil {
			return nil, err
		}
	}
	return items, nil
}

func (r *yamlReader) mapping(node *yaml.Node, depth int) (any, error) {
	result := make(map[string]any, len(node.Content)/2)
	var merged []any
	for i := 0; i+1 < len(node.Content); i += 2 {
		keyNode := node.Content[i]
		value, err := r.value(node.Content[i+1], depth)
		if err != nil {
			return nil, err
		}
		if keyNode.ShortTag() == "!!merge" {
			sources, several := value.([]any)
			if !several {
				sources = []any{value}
			}
			merged = append(merged, sources...)
			continue
		}
		key, err := r.key(keyNode, depth)
		if err != nil {
			return nil, err
		}
		if _, seen := result[key]; seen {
			return nil, atLine(keyNode.Line, duplicateKey(key))
		}
		result[key] = value
	}

	// A map's own keys win over merged ones, and an earlier source over a later.
	for _, source := range merged {
		entries, ok := source.(map[string]any)
		if !ok {
			return nil, atLine(node.Line, errors.New("<< takes a map or a list of maps"))
		}
		for key, value := range entries {
			if _, seen := result[key]; !seen {
				result[key] = value
			}
		}
	}
	return result, nil
}

func (r *yamlReader) key(node *yaml.Node, depth int) (string, error) {
	key, err := r.value(node, depth)
	if err != nil {
		return "", err
	}
	switch key.(type) {
	case string, bool, int64, float64:
		return fmt.Sprint(key), nil
	case nil:
		return "", atLine(node.Line, errors.New("a key is null; quote it"))
	}
	return "", atLine(node.Line, errors.New("a key is a map or a list; is this a {{ template }} that was not rendered?"))
}
