package document

import (
	"errors"
	"fmt"
	"io"
	"strings"

	"go.yaml.in/yaml/v3"
)

var errNoAnchor = errors.New("not valid YAML or JSON: an alias refers to no anchor; quote a value that starts with *")

func (k Keys) decodeYAML(text string, limit int) ([]Located, error) {
	decoder := yaml.NewDecoder(strings.NewReader(text))
	var size aliasMeter
	var documents []Located
	for {
		var root yaml.Node
		if err := decoder.Decode(&root); errors.Is(err, io.EOF) {
			return documents, nil
		} else if err != nil {
			return nil, explainYAML(text, err)
		}
		if err := size.measure(&root, 0, false); err != nil {
			return nil, err
		}
		for _, node := range root.Content {
			value, err := k.plain(node)
			if err != nil {
				return nil, err
			}
			if value != nil {
				documents = append(documents, Located{value, node.Line})
			}
		}
		if len(documents) > limit {
			return nil, ErrTooMany
		}
	}
}

// explainYAML rewords the parser's errors. They are fixed phrases, except the one that quotes an anchor: that
// "anchor" is usually a password that starts with an asterisk.
func explainYAML(text string, err error) error {
	message := strings.TrimPrefix(err.Error(), "yaml: ")
	switch {
	case strings.Contains(message, "unknown anchor"):
		_, anchor, _ := strings.Cut(strings.TrimSuffix(message, "' referenced"), "'")
		before, _, _ := strings.Cut(text, "*"+anchor)
		return atLine(1+strings.Count(before, "\n"), errNoAnchor)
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

// plain builds a value from the parser's nodes, which know their lines and how a scalar was written.
func (k Keys) plain(node *yaml.Node) (any, error) {
	switch node.Kind {
	case yaml.AliasNode:
		return k.plain(node.Alias)
	case yaml.MappingNode:
		return k.mapping(node)
	case yaml.SequenceNode:
		return k.sequence(node)
	}
	value, err := scalar(node)
	if err != nil {
		return nil, atLine(node.Line, err)
	}
	return value, nil
}

func (k Keys) sequence(node *yaml.Node) (any, error) {
	items := make([]any, len(node.Content))
	for i, child := range node.Content {
		var err error
		items[i], err = k.plain(child)
		if err != nil {
			return nil, err
		}
	}
	return items, nil
}

func (k Keys) mapping(node *yaml.Node) (any, error) {
	result := make(map[string]any, len(node.Content)/2)
	var merged []any
	for i := 0; i+1 < len(node.Content); i += 2 {
		keyNode := node.Content[i]
		value, err := k.plain(node.Content[i+1])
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
		key, err := k.keyOf(keyNode)
		if err != nil {
			return nil, err
		}
		if has(result, key) {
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
			if !has(result, key) {
				result[key] = value
			}
		}
	}
	return result, nil
}

func (k Keys) keyOf(node *yaml.Node) (string, error) {
	if k == VerbatimKeys && node.Kind == yaml.ScalarNode {
		return node.Value, nil
	}
	key, err := k.plain(node)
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
