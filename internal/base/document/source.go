package document

import (
	"encoding/json"
	"errors"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
)

// source is a parsed document, with the byte offsets of each of its values.
type source struct {
	// text has no leading byte order mark. It always ends with a newline: if that had to be added, unterminated is set.
	text         string
	unterminated bool
	json         bool
	layout       layout
	// root is nil if the text holds no value.
	root *node
	// aliased are the nodes that an alias repeats.
	aliased []*node
}

// node is a value in a source. Its head, text[start:headEnd], follows the key or dash: an anchor, a tag, a scalar, a flow
// collection or a block scalar's "|". Its body, text[body:end], is the lines of a block collection or a block scalar.
// Either may be empty, and comments may lie between them.
type node struct {
	*yaml.Node
	source *source
	value  any
	// content is the offset in the head after any anchor and tag.
	start, content, headEnd, body, end int
	place                              place
	entries                            []*entry
	byKey                              map[string]*entry
	// target is what an alias repeats, and merged are the maps or aliases that a map's << key names.
	target *node
	merged []*node
}

// place is the context of a value, which decides how it can be written.
type place struct {
	// margin is the indentation of the value's key or dash. In a flow collection, it is that of the value's line.
	margin             string
	root, flow, inList bool
	// multiline says that a new flow collection gets a line for each entry.
	multiline bool
}

// entry is a map's key with its value, or a list's item. In a block collection, it ends with its last line.
type entry struct {
	key     string
	keyNode *node
	node    *node
	// These are offsets: of the comments and blank lines above the entry, of its indentation, and of the entry itself.
	above, line, start, end int
	// comma is the offset of the comma after it, or 0.
	comma int
}

func parse(text string, keys Keys) (*source, error) {
	value, err := keys.Decode(text)
	if err != nil && !errors.Is(err, ErrEmpty) {
		return nil, err
	}
	if !utf8.ValidString(text) {
		return nil, errors.New("it is UTF-16; save it as UTF-8")
	}
	text = strings.TrimPrefix(text, bom)
	src := &source{text: text, json: value != nil && IsJSON(text)}
	src.layout.newline = "\n"
	if strings.HasSuffix(text[:src.nextLine(0)], "\r\n") {
		src.layout.newline = "\r\n"
	}
	if text != "" && !strings.HasSuffix(text, "\n") {
		src.text, src.unterminated = text+src.layout.newline, true
	}

	var tree *yaml.Node
	if src.json {
		decoder := json.NewDecoder(strings.NewReader(text))
		decoder.UseNumber()
		tree = jsonTree(decoder)
	} else {
		tree = yamlTree(withoutInnerBOMs(text))
	}
	if tree == nil {
		return src, nil
	}
	return src, src.locate(tree, value, keys)
}

// yamlTree gives the first document that is not blank.
func yamlTree(text string) *yaml.Node {
	var document yaml.Node
	for decoder := yaml.NewDecoder(strings.NewReader(text)); decoder.Decode(&document) == nil; {
		if !isBlank(document.Content[0]) {
			return document.Content[0]
		}
	}
	return nil
}

// jsonTree builds the YAML parser's tree for valid JSON, some of which that parser refuses.
func jsonTree(decoder *json.Decoder) *yaml.Node {
	token, _ := decoder.Token()
	switch token := token.(type) {
	case string:
		return &yaml.Node{Kind: yaml.ScalarNode, Style: yaml.DoubleQuotedStyle, Value: token}
	case json.Delim:
		tree := &yaml.Node{Kind: yaml.SequenceNode, Style: yaml.FlowStyle}
		if token == '{' {
			tree.Kind = yaml.MappingNode
		}
		for decoder.More() {
			tree.Content = append(tree.Content, jsonTree(decoder))
		}
		_, _ = decoder.Token()
		return tree
	}
	written, _ := json.Marshal(token)
	return &yaml.Node{Kind: yaml.ScalarNode, Value: string(written)}
}

const (
	quotedStyles = yaml.SingleQuotedStyle | yaml.DoubleQuotedStyle
	blockStyles  = yaml.LiteralStyle | yaml.FoldedStyle
)

// isBlank reports whether a scalar is written as nothing, as in "key:".
func isBlank(tree *yaml.Node) bool {
	return tree.Kind == yaml.ScalarNode && tree.Value == "" && tree.Style&(quotedStyles|blockStyles) == 0
}

func (n *node) isBlock() bool { return len(n.entries) > 0 && n.Style&yaml.FlowStyle == 0 }

// isFlow reports whether a collection has brackets. The inner map of [key: value] has none.
func (n *node) isFlow() bool {
	return n.Style&yaml.FlowStyle != 0 && (n.Kind == yaml.SequenceNode || n.source.text[n.content] == '{')
}

// isCompact reports whether a block collection starts on the line of its dash.
func (n *node) isCompact() bool { return n.isBlock() && !n.source.startsLine(n.body) }

// isMultiline reports whether the entries of a flow collection start below its bracket.
func (n *node) isMultiline() bool {
	return len(n.entries) > 0 && strings.Contains(n.source.text[n.content:n.entries[0].start], "\n")
}

// isSameKind reports whether the node and value are both maps or both lists.
func (n *node) isSameKind(value any) bool {
	switch value.(type) {
	case map[string]any:
		return n.Kind == yaml.MappingNode
	case []any:
		return n.Kind == yaml.SequenceNode
	}
	return false
}

// resolved follows an alias. Like ownEntry and findEntry, it accepts a nil node.
func (n *node) resolved() *node {
	if n != nil && n.target != nil {
		return n.target
	}
	return n
}

// ownEntry finds a key that is written in the map itself.
func (n *node) ownEntry(key string) *entry {
	if n == nil {
		return nil
	}
	return n.resolved().byKey[key]
}

// findEntry finds where a key of the map is written, which may be in a map that it merges.
func (n *node) findEntry(key string) *entry {
	if e := n.ownEntry(key); e != nil || n == nil {
		return e
	}
	for _, merged := range n.resolved().merged {
		if e := merged.findEntry(key); e != nil {
			return e
		}
	}
	return nil
}

func (e *entry) valueNode() *node {
	if e == nil {
		return nil
	}
	return e.node
}

func (e *entry) isMerge() bool { return e.keyNode != nil && e.keyNode.Tag == "!!merge" }

func (s *source) startsLine(at int) bool { return at == 0 || s.text[at-1] == '\n' }

func (s *source) lineStart(at int) int { return strings.LastIndexByte(s.text[:at], '\n') + 1 }

func (s *source) nextLine(at int) int {
	if length := strings.IndexByte(s.text[at:], '\n'); length >= 0 {
		return at + length + 1
	}
	return len(s.text)
}
