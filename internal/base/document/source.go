package document

import (
	"encoding/json"
	"errors"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
)

// source is a document together with the place of each of its values in the text.
type source struct {
	// text has no leading byte order mark, and ends with a newline even if the document is unterminated.
	text         string
	unterminated bool
	json         bool
	layout       layout
	// root is nil if the text holds no value.
	root *node
	// aliased are the nodes that an alias repeats.
	aliased []*node
}

// node is a value in a source. Its head, text[start:headEnd], is what stands behind the key or dash. Its body,
// text[body:end], is the lines of a block collection or a block scalar. Between the two may be comments.
type node struct {
	*yaml.Node
	source *source
	value  any
	// content is where the head goes on after an anchor and a tag.
	start, content, headEnd, body, end int
	place                              place
	entries                            []*entry
	byKey                              map[string]*entry
	// target is what an alias repeats, and merged are the maps or aliases that a map's << key names.
	target *node
	merged []*node
}

// place is what surrounds a value.
type place struct {
	// margin is the indentation of the value's key or dash. Between brackets, it is that of its line.
	margin             string
	root, flow, inList bool
	// spread says that a new collection gets a line for each entry, between brackets.
	spread bool
}

// entry is a map's key with its value, or a list's item. In a block collection, it ends with its last line.
type entry struct {
	key     string
	keyNode *node
	node    *node
	// above is where the comments and blank lines before the entry begin, and line is where its indentation does.
	above, line, start, end int
	// comma is the place of the comma behind it, or 0.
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

// jsonTree describes valid JSON as the YAML parser would, which refuses some of it.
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

// isBlank picks the scalar that is written as nothing.
func isBlank(tree *yaml.Node) bool {
	return tree.Kind == yaml.ScalarNode && tree.Value == "" && tree.Style&(quotedStyles|blockStyles) == 0
}

func (n *node) isBlock() bool { return len(n.entries) > 0 && n.Style&yaml.FlowStyle == 0 }

// isFlow leaves out the map without braces in [key: value].
func (n *node) isFlow() bool {
	return n.Style&yaml.FlowStyle != 0 && (n.Kind == yaml.SequenceNode || n.source.text[n.content] == '{')
}

// isCompact picks a block collection that starts on the line of its dash.
func (n *node) isCompact() bool { return n.isBlock() && !n.source.startsLine(n.body) }

// isSpread picks a flow collection whose entries start below its bracket.
func (n *node) isSpread() bool {
	return len(n.entries) > 0 && strings.Contains(n.source.text[n.content:n.entries[0].start], "\n")
}

// isLike reports whether the node and value are both maps or both lists.
func (n *node) isLike(value any) bool {
	switch value.(type) {
	case map[string]any:
		return n.Kind == yaml.MappingNode
	case []any:
		return n.Kind == yaml.SequenceNode
	}
	return false
}

// resolved follows an alias. Like own and member, it takes a nil node.
func (n *node) resolved() *node {
	if n != nil && n.target != nil {
		return n.target
	}
	return n
}

// own finds a key that is written in the map itself.
func (n *node) own(key string) *entry {
	if n == nil {
		return nil
	}
	return n.resolved().byKey[key]
}

// member finds where a key of the map is written, which may be in a map that it merges.
func (n *node) member(key string) *entry {
	if e := n.own(key); e != nil || n == nil {
		return e
	}
	for _, merged := range n.resolved().merged {
		if e := merged.member(key); e != nil {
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
