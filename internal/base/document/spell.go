package document

import (
	"cmp"
	"maps"
	"math"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"go.yaml.in/yaml/v3"
)

// spelling is the text for a value, in the two parts that a node has.
type spelling struct {
	value      any
	head, body string
}

// spell gives the text for a value that takes the place of old, and was in the original. Either may be nil.
func (w *writer) spell(value any, old, was *node, at place) spelling {
	if w.canQuote(was, value, at) {
		return w.quote(was, value, at)
	}
	model := old
	if was.holds(value) || was != nil && (old == nil || !old.resolved().isLike(value)) {
		model = was
	}
	if at.flow {
		return spelling{value: value, head: w.newFlow(value, model, at)}
	}
	return w.newBlock(value, model, at)
}

// canQuote reports whether the original's text for a node can be taken over, with edits if it is a map or list.
func (w *writer) canQuote(was *node, value any, at place) bool {
	if was == nil || w.cautious || was.place.flow != at.flow && !at.root {
		return false
	}
	editable := was.isLike(value) && len(was.entries) > 0 && (was.isBlock() || was.isFlow())
	return was.holds(value) || editable && !isEmptyCollection(value)
}

func (w *writer) quote(was *node, value any, at place) spelling {
	text := was.source.text
	head, body := text[was.start:was.headEnd], text[was.body:was.end]
	if was.isBlock() {
		// The excerpt starts behind the indentation, so that a compact collection is no special case.
		first := was.entries[0]
		body = first.node.place.margin + strings.TrimLeft(w.excerpt(was, first.line, was.end, value, nil), " ")
	} else if was.isFlow() {
		head = w.excerpt(was, was.start, was.headEnd, value, nil)
	}
	body = strings.TrimPrefix(w.shift("\n"+body, was.place, at), w.layout.newline)
	return spelling{value: value, head: w.shift(head, was.place, at), body: body}
}

// shift moves a passage of the original to another margin, from its second line on, and gives it this document's newlines.
func (w *writer) shift(text string, from, to place) string {
	lines := strings.Split(strings.ReplaceAll(text, "\r\n", "\n"), "\n")
	for i := 1; i < len(lines); i++ {
		if rest, indented := strings.CutPrefix(lines[i], from.margin); indented && lines[i] != "" {
			lines[i] = to.margin + rest
		}
	}
	return strings.Join(lines, w.layout.newline)
}

// newEntry gives the text of an entry that a collection lacks, without its margin.
func (w *writer) newEntry(it item, at place) string {
	if was := it.was; was != nil && w.canQuote(was.node, it.value, at) {
		return w.shift(w.excerpt(was.node, was.start, was.end, it.value, nil), was.node.place, at)
	}
	return w.entryLike(it.key, it.value, cmp.Or(it.was, it.inherited), at)
}

// entryLike writes an entry anew. Like the functions below, it spells each key and scalar as its model does, if
// there is one and it has the same.
func (w *writer) entryLike(key string, value any, model *entry, at place) string {
	if at.inList && at.flow {
		return w.newFlow(value, model.valueNode(), at)
	}
	if at.inList {
		return "-" + w.behindMark(w.newBlock(value, model.valueNode(), at), at)
	}
	name := w.newScalar(key, nil, at)
	if model != nil {
		name = cmp.Or(model.keyNode.portable(at), name)
	}
	if at.flow {
		return name + w.layout.colon + w.newFlow(value, model.valueNode(), at)
	}
	return name + ":" + w.behindMark(w.newBlock(value, model.valueNode(), at), at)
}

// behindMark gives the lines of a value from its colon or dash on.
func (w *writer) behindMark(spelt spelling, at place) string {
	switch {
	case spelt.head != "":
		return " " + spelt.head + w.layout.newline + spelt.body
	case at.inList && strings.HasPrefix(spelt.body, at.margin+"  "):
		return spelt.body[len(at.margin+"-"):]
	}
	return w.layout.newline + spelt.body
}

// newEntries writes each entry of a map or list, and nothing for a scalar.
func (w *writer) newEntries(value any, model *node, at place) []string {
	var entries []string
	list, isList := value.([]any)
	at.root, at.inList = false, isList
	for i, e := range pair(model, list) {
		entries = append(entries, w.entryLike("", list[i], e, at))
	}
	fields, _ := value.(map[string]any)
	position := func(key string) int {
		if e := model.member(key); e != nil {
			return e.start
		}
		return math.MaxInt
	}
	byPosition := func(a, b string) int { return cmp.Or(cmp.Compare(position(a), position(b)), cmp.Compare(a, b)) }
	for _, key := range slices.SortedFunc(maps.Keys(fields), byPosition) {
		entries = append(entries, w.entryLike(key, fields[key], model.member(key), at))
	}
	return entries
}

func (w *writer) newBlock(value any, model *node, at place) spelling {
	inner := place{margin: at.margin}
	switch _, isList := value.([]any); {
	case at.root:
	case at.inList:
		inner.margin += "  "
	case isList:
		inner.margin += w.layout.listIndent
	default:
		inner.margin += w.layout.indent
	}
	if entries := w.newEntries(value, model, inner); len(entries) > 0 {
		return spelling{value: value, body: inner.margin + strings.Join(entries, inner.margin)}
	}
	if text, isText := value.(string); isText && !w.cautious && !at.root && suitsLiteral(text, model) {
		return w.newLiteral(text, at.margin+cmp.Or(model.literalIndent(), w.layout.indent))
	}
	return spelling{value: value, head: w.newScalar(value, model, at)}
}

func (w *writer) newFlow(value any, model *node, at place) string {
	inner := at
	inner.margin += w.layout.indent
	entries := w.newEntries(value, model, inner)
	if len(entries) == 0 {
		return w.newScalar(value, model, at)
	}
	opening, closing := "{", "}"
	if _, isList := value.([]any); isList {
		opening, closing = "[", "]"
	}
	if !at.spread {
		return opening + strings.Join(entries, ","+w.layout.space) + closing
	}
	lead := w.layout.newline + inner.margin
	return opening + lead + strings.Join(entries, ","+lead) + w.layout.newline + at.margin + closing
}

// suitsLiteral picks text of several lines, or that replaces a block scalar, unless it needs escapes.
func suitsLiteral(text string, model *node) bool {
	wasBlock := model != nil && model.Style&blockStyles != 0
	needsEscape := func(r rune) bool { return !unicode.IsPrint(r) && r != '\n' && r != '\t' }
	if text == "" || strings.ContainsAny(text[:1], whitespace) || strings.ContainsFunc(text, needsEscape) {
		return false
	}
	return wasBlock || strings.Contains(text, "\n")
}

// literalIndent is how far the lines of a block scalar stand in from its key, and nothing for any other node.
func (n *node) literalIndent() string {
	if n == nil || n.Style&blockStyles == 0 {
		return ""
	}
	return strings.TrimPrefix(indentation(n.source.text[n.body:n.end]), n.place.margin)
}

func (w *writer) newLiteral(text, margin string) spelling {
	spelt := spelling{value: text, head: "|"}
	if strings.HasSuffix(text, "\n\n") {
		spelt.head = "|+"
	} else if !strings.HasSuffix(text, "\n") {
		spelt.head, text = "|-", text+"\n"
	}
	spelt.body = margin + w.shift(text, place{}, place{margin: margin})
	return spelt
}

// newScalar writes a scalar, or an empty map or list, on one line. A string keeps the quotes of its model.
func (w *writer) newScalar(value any, model *node, at place) string {
	var style yaml.Style
	if model = model.resolved(); model != nil {
		style = model.Style
	}
	if model.holds(value) && model.portable(at) != "" {
		return model.portable(at)
	}
	text, isText := value.(string)
	printable := !strings.ContainsFunc(text, func(r rune) bool { return !unicode.IsPrint(r) })
	switch {
	case w.json || !isText || !printable || style&yaml.DoubleQuotedStyle != 0:
	case style&yaml.SingleQuotedStyle != 0:
		return "'" + strings.ReplaceAll(text, "'", "''") + "'"
	case !needsQuotes(text, at):
		return text
	}
	return fingerprint(value)
}

// portable gives a scalar as it is written, if it means the same at another place, and else nothing.
func (n *node) portable(at place) string {
	if n.Kind != yaml.ScalarNode || n.Style&(blockStyles|yaml.TaggedStyle) != 0 {
		return ""
	}
	text := n.source.text[n.content:n.headEnd]
	breaksFlow := at.flow && n.Style&quotedStyles == 0 && strings.ContainsAny(text, ",?[]{}")
	// YAML lacks some of JSON's escapes.
	hasJSONEscape := n.source.json && strings.Contains(text, `\`)
	if breaksFlow || hasJSONEscape || strings.Contains(text, "\n") {
		return ""
	}
	return text
}

var (
	// otherType matches all that a reader of YAML 1.1 or 1.2 may take for a boolean, null, number or time, and a little more.
	otherType = regexp.MustCompile(`(?i)^(y|n|yes|no|on|off|true|false|null|~|=|<<|[-+]?\.(inf|nan)|` +
		`[-+_]*0_*[box][-+0-9a-f_]+|[-+._]*[0-9][-+0-9_:.,etz ]*|[-+]?\.[._]*)$`)
	// syntax matches what YAML would not take for part of a plain scalar.
	syntax = regexp.MustCompile("^$|^[ ?:,\\[\\]{}#&*!|>'\"%@`]|^(-|---|\\.\\.\\.)( |$)|: | #|[ :]$")
)

func needsQuotes(text string, at place) bool {
	return otherType.MatchString(text) || syntax.MatchString(text) || at.flow && strings.ContainsAny(text, ",?:[]{}")
}
