package document

import (
	"reflect"
	"slices"
	"strings"
)

// attempt is the state that the editors of one pass over the text share.
type attempt struct {
	// conservative is set on the second pass, if the first has failed. It writes nothing whose meaning depends on its
	// surroundings: no block scalar, and no text from the original, which may hold an alias.
	conservative bool
	// anchors holds the new value of each anchored node that has changed.
	anchors map[*node]any
	err     error
}

// editor copies a source up to the offset limit, and makes the edits on its way.
type editor struct {
	*source
	*attempt
	out           strings.Builder
	cursor, limit int
	// afterDash drops the indentation of what comes next, since the output is on a line that a dash has begun.
	afterDash bool
}

func (ed *editor) emit(text string) {
	if ed.afterDash {
		text = strings.TrimLeft(text, " ")
		ed.afterDash = text == ""
	}
	ed.out.WriteString(text)
}

// copyTo copies the source up to an offset, and skipTo leaves it out.
func (ed *editor) copyTo(to int) {
	if to > ed.cursor {
		ed.emit(ed.text[ed.cursor:to])
	}
	ed.skipTo(to)
}

func (ed *editor) skipTo(to int) { ed.cursor = max(ed.cursor, to) }

func (ed *editor) editDocument(value any, orig *node) string {
	if ed.root == nil {
		ed.layout.setDefaults(false)
		rendered := ed.render(value, nil, orig, place{root: true})
		return ed.text + ed.asLine(rendered.head) + rendered.body
	}
	ed.root.place.multiline = orig != nil && orig.isMultiline()
	edited := ed.editRange(ed.root, 0, len(ed.text), value, orig)
	// See chooseSyntax: the next edit would take this line for YAML.
	looksLikeYAML := !ed.unterminated && edited == ed.asLine("[]")
	if ed.json && orig == nil && looksLikeYAML {
		return ed.asLine("[ ]")
	}
	return edited
}

func (ed *editor) asLine(text string) string {
	if text == "" {
		return ""
	}
	return text + ed.layout.newline
}

// editRange returns a range of n's source, with n in it changed to value. orig is the same node in the original, or nil.
func (ed *editor) editRange(n *node, from, to int, value any, orig *node) string {
	part := &editor{source: n.source, attempt: ed.attempt, cursor: from, limit: to}
	part.edit(n, value, orig)
	part.copyTo(to)
	return part.out.String()
}

// edit changes a node to value, with as small a change as will do.
func (ed *editor) edit(n *node, value any, orig *node) {
	followsAnchor := n.target != nil && reflect.DeepEqual(ed.current(n), value)
	if n.holds(value) || followsAnchor {
		return
	}
	if n.Anchor != "" {
		ed.anchors[n] = value
	}
	wasAlias := orig.holds(value) && orig.target != nil && !ed.conservative
	if !n.isSameKind(value) || wasAlias {
		ed.replace(n, value, orig)
		return
	}
	items := ed.wantedEntries(n, value, orig)
	staysFilled := len(items) > 0 && len(n.entries) > 0
	switch {
	case n.isBlock() && staysFilled:
		ed.editBlock(n, items)
	case n.isFlow() && (staysFilled || n.hasComments()):
		ed.editFlow(n, items)
	default:
		ed.replace(n, value, orig)
	}
}

// current is a node's value, given the edits of anchors so far.
func (ed *editor) current(n *node) any {
	if value, changed := ed.anchors[n.resolved()]; changed {
		return value
	}
	return n.value
}

// replace writes another value in place of a node. Its anchor stays, and so does the comment after it.
func (ed *editor) replace(n *node, value any, orig *node) {
	rendered := ed.render(value, n, orig, n.place)
	if n.Anchor != "" && !slices.Contains(strings.Fields(rendered.head), "&"+n.Anchor) {
		rendered.head = strings.TrimSpace("&" + n.Anchor + " " + rendered.head)
	}
	hadHead := n.start < n.headEnd
	switch {
	case n.place.root && n.isBlock() && !hadHead:
		ed.copyTo(n.body)
		ed.emit(ed.asLine(rendered.head) + rendered.body)
	case n.isCompact():
		ed.copyTo(n.start)
		ed.emit(ed.afterIndicator(rendered, n.place))
	case n.place.flow:
		ed.replaceHead(n, rendered.head)
	default:
		ed.replaceLines(n, value, rendered, orig)
	}
	ed.skipTo(n.end)
}

func (ed *editor) replaceHead(n *node, head string) {
	start := n.start
	if head == "" {
		start = len(strings.TrimRight(ed.text[:start], " \t"))
	} else if start == n.headEnd {
		head = " " + head
	}
	ed.copyTo(start)
	ed.emit(head)
	ed.skipTo(n.headEnd)
}

func (ed *editor) replaceLines(n *node, value any, rendered rendering, orig *node) {
	ed.replaceHead(n, rendered.head)
	lineEnd := ed.nextLine(n.headEnd)
	leavesNothing := rendered.head == "" && strings.TrimSpace(ed.text[n.headEnd:lineEnd]) == ""
	aloneOnLine := strings.TrimSpace(ed.text[ed.lineStart(n.start):n.start]) == ""
	wasBelow := orig != nil && orig.isBlock() && !orig.isCompact()
	switch {
	case leavesNothing && aloneOnLine:
		ed.skipTo(lineEnd)
	case leavesNothing && n.place.inList && !wasBelow:
		ed.emit(ed.afterIndicator(rendered, n.place))
		ed.skipTo(lineEnd)
		rendered.body = ""
	}
	ed.copyTo(lineEnd)
	if wasBelow && orig.isSameKind(value) {
		ed.copyCommentsAbove(orig.entries[0])
	}
	ed.emit(rendered.body)
	ed.copyTo(n.body)
}
