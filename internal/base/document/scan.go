package document

import (
	"errors"
	"iter"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// scanner finds where each node starts and ends, which the parser does not tell. It walks the text and the parser's
// tree side by side, so it decides nothing about what the text means.
type scanner struct {
	*source
	keys Keys
	// at is the end of the last token.
	at int
	// margin is the indentation of the last token's line.
	margin  string
	anchors map[*yaml.Node]*node
	// err is set once the text does not match the tree.
	err error
}

const whitespace = " \t\r\n"

func (src *source) locate(tree *yaml.Node, value any, keys Keys) error {
	s := scanner{source: src, keys: keys, anchors: map[*yaml.Node]*node{}}
	for s.skipMarker() {
	}
	src.root = s.node(tree, value, place{root: true, flow: src.json})
	src.layout.setDefaults(src.json)
	return s.err
}

// skipMarker skips a directive, or the mark at which a document starts or ends.
func (s *scanner) skipMarker() bool {
	next := s.peek()
	line := s.text[next:s.nextLine(next)]
	words := strings.Fields(line[:min(len(line), len("--- "))])
	switch {
	case len(words) == 0:
		return false
	case words[0] == "---" || words[0] == "...":
		s.at = next + len(words[0])
	case line[0] == '%':
		s.at = next + len(line) - 1
	default:
		return false
	}
	return true
}

func (s *scanner) peek() int {
	at := s.at
	for at < len(s.text) {
		switch {
		case strings.IndexByte(whitespace, s.text[at]) >= 0:
			at++
		case s.text[at] == '#':
			at = s.nextLine(at)
		case s.startsLine(at) && strings.HasPrefix(s.text[at:], bom):
			at += len(bom)
		default:
			return at
		}
	}
	return at
}

func (s *scanner) advance() int {
	next := s.peek()
	if s.at == 0 || strings.Contains(s.text[s.at:next], "\n") {
		s.margin = indentation(s.text[s.lineStart(next):next])
	}
	s.at = next
	return next
}

func (s *scanner) accept(token string) bool {
	if !strings.HasPrefix(s.text[s.peek():], token) {
		return false
	}
	s.at = s.advance() + len(token)
	return true
}

func (s *scanner) expect(token string) {
	if !s.accept(token) {
		s.fail()
	}
}

func (s *scanner) fail() {
	if s.err == nil {
		line := 1 + strings.Count(s.text[:s.at], "\n")
		s.err = atLine(line, errors.New("its YAML is written in a way that cannot be edited in place"))
	}
}

func (s *scanner) node(tree *yaml.Node, value any, at place) *node {
	n := &node{Node: tree, source: s.source, value: value, place: at, start: s.at}
	if s.err != nil {
		return n
	}
	isCollection := tree.Kind == yaml.MappingNode || tree.Kind == yaml.SequenceNode
	isBlock := isCollection && tree.Style&yaml.FlowStyle == 0
	hasHead := !isBlock && !isBlank(tree)
	if hasHead || tree.Anchor != "" || tree.Style&yaml.TaggedStyle != 0 {
		n.start = s.advance()
	}
	s.properties(n)
	if hasHead {
		s.advance()
	}
	n.content = s.at

	switch {
	case isBlock:
		s.block(n)
		return n
	case tree.Style&blockStyles != 0:
		s.blockScalar(n)
		return n
	case isCollection:
		s.flow(n)
	case tree.Kind == yaml.AliasNode:
		s.expect("*" + tree.Value)
		n.target = s.anchors[tree.Alias]
		s.aliased = append(s.aliased, n.target)
	case tree.Style&quotedStyles != 0:
		s.quoted()
	default:
		s.words(tree.Value)
	}
	n.headEnd, n.body, n.end = s.at, s.at, s.at
	if !at.flow {
		n.body = s.nextLine(s.at)
		n.end = n.body
	}
	return n
}

// properties skips an anchor and a tag, which come in either order.
func (s *scanner) properties(n *node) {
	anchorFirst := n.Anchor != "" && s.accept("&"+n.Anchor)
	if n.Style&yaml.TaggedStyle != 0 {
		s.expect("!")
		s.at += max(0, strings.IndexAny(s.text[s.at:], whitespace))
	}
	if n.Anchor != "" {
		s.anchors[n.Node] = n
		if !anchorFirst {
			s.expect("&" + n.Anchor)
		}
	}
}

// words skips a scalar without escapes, whose text differs from its value only in white space.
func (s *scanner) words(value string) {
	for word := range strings.FieldsFuncSeq(value, func(r rune) bool { return strings.ContainsRune(whitespace, r) }) {
		rest, found := strings.CutPrefix(strings.TrimLeft(s.text[s.at:], whitespace), word)
		if !found {
			s.fail()
			return
		}
		s.at = len(s.text) - len(rest)
	}
}

func (s *scanner) quoted() {
	for at := s.at + 1; at < len(s.text); at++ {
		quote := s.text[s.at]
		backslashEscape := quote == '"' && s.text[at] == '\\'
		doubledQuote := quote == '\'' && strings.HasPrefix(s.text[at:], "''")
		if backslashEscape || doubledQuote {
			at++
		} else if s.text[at] == quote {
			s.at = at + 1
			return
		}
	}
	s.fail()
}

func (s *scanner) blockScalar(n *node) {
	n.headEnd = len(s.text) - len(strings.TrimLeft(s.text[s.at:], "|>+-0123456789"))
	n.body = s.nextLine(n.headEnd)
	s.at = n.body
	s.words(n.Value)

	// Blank lines at the end belong to it only as far as they are in its value.
	n.end = s.at
	for range strings.Lines(n.Value[len(strings.TrimRight(n.Value, whitespace)):]) {
		n.end = s.nextLine(n.end)
	}
	n.end = s.nextLine(max(n.end-1, 0))
	s.at = max(n.end-1, 0)
}

func (s *scanner) block(n *node) {
	n.headEnd = s.at
	for children := range n.children() {
		e := &entry{}
		if s.at > 0 {
			e.above = s.nextLine(s.at)
		}
		e.start = s.advance()
		e.line = s.lineStart(e.start)
		margin := strings.Repeat(" ", e.start-e.line)
		if s.text[e.line:e.start] != margin {
			e.line = e.start
		}
		e.above = min(e.above, e.line)
		if n.Kind == yaml.SequenceNode {
			s.expect("-")
		}
		s.entry(n, e, children, place{margin: margin, inList: n.Kind == yaml.SequenceNode})
		e.end = e.node.end
	}
	n.body, n.end = n.entries[0].line, n.entries[len(n.entries)-1].end
	s.layout.learnBlock(n)
}

func (s *scanner) flow(n *node) {
	opening, closing := "[", "]"
	if n.Kind == yaml.MappingNode {
		opening, closing = "{", "}"
	}
	bracketed := s.accept(opening)
	// In a list, a map of one key needs no braces.
	isPair := n.place.inList && n.Kind == yaml.MappingNode && len(n.Content) == 2
	if !bracketed && !isPair {
		s.fail()
	}
	for children := range n.children() {
		e := &entry{above: s.at}
		e.start = s.advance()
		s.entry(n, e, children, place{margin: s.margin, flow: true, inList: n.Kind == yaml.SequenceNode})
		e.end = s.at
		if bracketed && s.accept(",") {
			e.comma = s.at - 1
		}
	}
	if bracketed {
		s.expect(closing)
	}
	if s.err == nil {
		s.layout.learnFlow(n)
	}
}

// entry reads a list's item, or a map's key and value, and adds it to n.
func (s *scanner) entry(n *node, e *entry, children []*yaml.Node, at place) {
	if n.Kind == yaml.SequenceNode {
		var value any
		if list, _ := n.value.([]any); len(n.entries) < len(list) {
			value = list[len(n.entries)]
		}
		e.node = s.node(children[0], value, at)
		n.entries = append(n.entries, e)
		return
	}

	if !strings.HasPrefix(children[0].Value, "?") {
		s.accept("?")
	}
	e.keyNode = s.node(children[0], nil, place{flow: true})
	s.accept(":")
	n.entries = append(n.entries, e)
	// Decode has accepted every key and value already.
	if e.isMerge() {
		value, _ := s.keys.plain(children[1])
		e.node = s.node(children[1], value, at)
		n.merged = append(n.merged, mergeSources(e.node)...)
		return
	}
	e.key, _ = s.keys.keyOf(children[0])
	fields, _ := n.value.(map[string]any)
	e.node = s.node(children[1], fields[e.key], at)
	if n.byKey == nil {
		n.byKey = map[string]*entry{}
	}
	n.byKey[e.key] = e
}

func mergeSources(n *node) []*node {
	if n.resolved().Kind != yaml.SequenceNode {
		return []*node{n}
	}
	var sources []*node
	for _, e := range n.resolved().entries {
		sources = append(sources, e.node)
	}
	return sources
}

// children gives the parser's nodes for each entry.
func (n *node) children() iter.Seq[[]*yaml.Node] {
	if n.Kind == yaml.MappingNode {
		return slices.Chunk(n.Content, 2)
	}
	return slices.Chunk(n.Content, 1)
}

func indentation(line string) string { return line[:len(line)-len(strings.TrimLeft(line, " \t"))] }
