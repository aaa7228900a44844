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

// rendering is the text for a value, as a node's head and body.
type rendering struct{ head, body string }

// render returns the text for a value that replaces old, and is orig in the original. Either may be nil.
func (ed *editor) render(value any, old, orig *node, at place) rendering {
	if ed.canCopyOriginal(orig, value, at) {
		return ed.copyOriginal(orig, value, at)
	}
	template := old
	oldFits := old != nil && old.resolved().isSameKind(value)
	if orig != nil && (orig.holds(value) || !oldFits) {
		template = orig
	}
	if at.flow {
		return rendering{head: ed.newFlow(value, template, at)}
	}
	return ed.newBlock(value, template, at)
}

// canCopyOriginal reports whether the original's text for a node can be reused, with edits if it is a map or list.
func (ed *editor) canCopyOriginal(orig *node, value any, at place) bool {
	if orig == nil || ed.conservative {
		return false
	}
	if orig.place.flow != at.flow && !at.root {
		return false
	}
	hasEntries := len(orig.entries) > 0 && (orig.isBlock() || orig.isFlow())
	editable := hasEntries && orig.isSameKind(value) && !isEmptyCollection(value)
	return orig.holds(value) || editable
}

func (ed *editor) copyOriginal(orig *node, value any, at place) rendering {
	text := orig.source.text
	head, body := text[orig.start:orig.headEnd], text[orig.body:orig.end]
	if orig.isBlock() {
		// The first line's indentation is replaced, so that a compact collection is no special case.
		first := orig.entries[0]
		body = first.node.place.margin + strings.TrimLeft(ed.editRange(orig, first.line, orig.end, value, nil), " ")
	} else if orig.isFlow() {
		head = ed.editRange(orig, orig.start, orig.headEnd, value, nil)
	}
	body = strings.TrimPrefix(ed.reindent("\n"+body, orig.place, at), ed.layout.newline)
	return rendering{head: ed.reindent(head, orig.place, at), body: body}
}

// reindent moves text to another margin, from its second line on, and gives it this document's newlines.
func (ed *editor) reindent(text string, from, to place) string {
	lines := strings.Split(strings.ReplaceAll(text, "\r\n", "\n"), "\n")
	for i := 1; i < len(lines); i++ {
		if rest, indented := strings.CutPrefix(lines[i], from.margin); indented && lines[i] != "" {
			lines[i] = to.margin + rest
		}
	}
	return strings.Join(lines, ed.layout.newline)
}

// newEntry gives the text of an entry that a collection lacks, without its margin.
func (ed *editor) newEntry(want wantedEntry, at place) string {
	if orig := want.orig; orig != nil && ed.canCopyOriginal(orig.node, want.value, at) {
		return ed.reindent(ed.editRange(orig.node, orig.start, orig.end, want.value, nil), orig.node.place, at)
	}
	return ed.renderEntry(want.key, want.value, cmp.Or(want.orig, want.inherited), at)
}

// renderEntry writes a new entry. Here and below, the template is an existing entry or node, or nil. Keys and scalars
// that it has too are written as it writes them.
func (ed *editor) renderEntry(key string, value any, template *entry, at place) string {
	if at.inList && at.flow {
		return ed.newFlow(value, template.valueNode(), at)
	}
	if at.inList {
		return "-" + ed.afterIndicator(ed.newBlock(value, template.valueNode(), at), at)
	}
	name := ed.newScalar(key, nil, at)
	if template != nil {
		name = cmp.Or(template.keyNode.reusableText(at), name)
	}
	if at.flow {
		return name + ed.layout.colon + ed.newFlow(value, template.valueNode(), at)
	}
	return name + ":" + ed.afterIndicator(ed.newBlock(value, template.valueNode(), at), at)
}

// afterIndicator returns the text of a value from just after its colon or dash.
func (ed *editor) afterIndicator(rendered rendering, at place) string {
	switch {
	case rendered.head != "":
		return " " + rendered.head + ed.layout.newline + rendered.body
	case at.inList && strings.HasPrefix(rendered.body, at.margin+"  "):
		return rendered.body[len(at.margin+"-"):]
	}
	return ed.layout.newline + rendered.body
}

// newEntries writes each entry of a map or list, and nothing for a scalar.
func (ed *editor) newEntries(value any, template *node, at place) []string {
	var entries []string
	list, isList := value.([]any)
	at.root, at.inList = false, isList
	for i, e := range matchList(template, list) {
		entries = append(entries, ed.renderEntry("", list[i], e, at))
	}
	fields, _ := value.(map[string]any)
	position := func(key string) int {
		if e := template.findEntry(key); e != nil {
			return e.start
		}
		return math.MaxInt
	}
	byPosition := func(a, b string) int { return cmp.Or(cmp.Compare(position(a), position(b)), cmp.Compare(a, b)) }
	for _, key := range slices.SortedFunc(maps.Keys(fields), byPosition) {
		entries = append(entries, ed.renderEntry(key, fields[key], template.findEntry(key), at))
	}
	return entries
}

func (ed *editor) newBlock(value any, template *node, at place) rendering {
	inner := place{margin: at.margin}
	switch _, isList := value.([]any); {
	case at.root:
	case at.inList:
		inner.margin += "  "
	case isList:
		inner.margin += ed.layout.listIndent
	default:
		inner.margin += ed.layout.indent
	}
	if entries := ed.newEntries(value, template, inner); len(entries) > 0 {
		return rendering{body: inner.margin + strings.Join(entries, inner.margin)}
	}
	text, isText := value.(string)
	mayUseLiteral := !ed.conservative && !at.root
	if isText && mayUseLiteral && suitsLiteral(text, template) {
		return ed.newLiteral(text, at.margin+cmp.Or(template.literalIndent(), ed.layout.indent))
	}
	return rendering{head: ed.newScalar(value, template, at)}
}

func (ed *editor) newFlow(value any, template *node, at place) string {
	inner := at
	inner.margin += ed.layout.indent
	entries := ed.newEntries(value, template, inner)
	if len(entries) == 0 {
		return ed.newScalar(value, template, at)
	}
	opening, closing := "{", "}"
	if _, isList := value.([]any); isList {
		opening, closing = "[", "]"
	}
	if !at.multiline {
		return opening + strings.Join(entries, ","+ed.layout.space) + closing
	}
	lead := ed.layout.newline + inner.margin
	return opening + lead + strings.Join(entries, ","+lead) + ed.layout.newline + at.margin + closing
}

// suitsLiteral reports whether to write text as a block scalar: if it has several lines or replaces one, and needs no escapes.
func suitsLiteral(text string, template *node) bool {
	wasBlock := template != nil && template.Style&blockStyles != 0
	needsEscape := func(r rune) bool { return !unicode.IsPrint(r) && r != '\n' && r != '\t' }
	if text == "" || strings.ContainsAny(text[:1], whitespace) || strings.ContainsFunc(text, needsEscape) {
		return false
	}
	return wasBlock || strings.Contains(text, "\n")
}

// literalIndent is how far the lines of a block scalar are indented from its key. It is empty for any other node.
func (n *node) literalIndent() string {
	if n == nil || n.Style&blockStyles == 0 {
		return ""
	}
	return strings.TrimPrefix(indentation(n.source.text[n.body:n.end]), n.place.margin)
}

func (ed *editor) newLiteral(text, margin string) rendering {
	rendered := rendering{head: "|"}
	if strings.HasSuffix(text, "\n\n") {
		rendered.head = "|+"
	} else if !strings.HasSuffix(text, "\n") {
		rendered.head, text = "|-", text+"\n"
	}
	rendered.body = margin + ed.reindent(text, place{}, place{margin: margin})
	return rendered
}

// newScalar writes a scalar, or an empty map or list, on one line. A string keeps the quotes of its template.
func (ed *editor) newScalar(value any, template *node, at place) string {
	var style yaml.Style
	template = template.resolved()
	if template != nil {
		style = template.Style
	}
	if template.holds(value) && template.reusableText(at) != "" {
		return template.reusableText(at)
	}
	text, isText := value.(string)
	printable := !strings.ContainsFunc(text, func(r rune) bool { return !unicode.IsPrint(r) })
	needsJSON := ed.json || !isText || !printable
	switch {
	case needsJSON, style&yaml.DoubleQuotedStyle != 0:
	case style&yaml.SingleQuotedStyle != 0:
		return "'" + strings.ReplaceAll(text, "'", "''") + "'"
	case !needsQuotes(text, at):
		return text
	}
	return compactJSON(value)
}

// reusableText returns a scalar as it is written, if it would mean the same at another place. Otherwise it is empty.
func (n *node) reusableText(at place) string {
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
	breaksFlow := at.flow && strings.ContainsAny(text, ",?:[]{}")
	return otherType.MatchString(text) || syntax.MatchString(text) || breaksFlow
}
