package document

import (
	"reflect"
	"slices"
	"strings"
)

// attempt is what the writers of one edit share.
type attempt struct {
	// cautious is for a second try. It writes nothing whose meaning depends on its surroundings: no block scalar,
	// and no passage of the original, which may hold an alias.
	cautious bool
	// anchors holds the new value of each anchored node that has changed.
	anchors map[*node]any
	refusal error
}

// writer copies a source up to limit, and makes the edits on its way.
type writer struct {
	*source
	*attempt
	out           strings.Builder
	cursor, limit int
	// afterDash drops the indentation of what comes next, since the output is on a line that a dash has begun.
	afterDash bool
}

func (w *writer) emit(text string) {
	if w.afterDash {
		text = strings.TrimLeft(text, " ")
		w.afterDash = text == ""
	}
	w.out.WriteString(text)
}

// keep copies the source up to an offset, and skip leaves it out.
func (w *writer) keep(to int) {
	if to > w.cursor {
		w.emit(w.text[w.cursor:to])
	}
	w.skip(to)
}

func (w *writer) skip(to int) { w.cursor = max(w.cursor, to) }

func (w *writer) document(value any, was *node) string {
	if w.root == nil {
		w.layout.fillIn(false)
		spelt := w.spell(value, nil, was, place{root: true})
		return w.text + w.asLine(spelt.head) + spelt.body
	}
	w.root.place.spread = was != nil && was.isSpread()
	edited := w.excerpt(w.root, 0, len(w.text), value, was)
	if w.json && !w.unterminated && was == nil && edited == w.asLine("[]") {
		// The next edit would take that for YAML.
		return w.asLine("[ ]")
	}
	return edited
}

func (w *writer) asLine(text string) string {
	if text == "" {
		return ""
	}
	return text + w.layout.newline
}

// excerpt gives a passage of n's source with n in it changed to value. was is the same node in the original, or nil.
func (w *writer) excerpt(n *node, from, to int, value any, was *node) string {
	part := &writer{source: n.source, attempt: w.attempt, cursor: from, limit: to}
	part.edit(n, value, was)
	part.keep(to)
	return part.out.String()
}

// edit changes a node to value, with as small a change as will do.
func (w *writer) edit(n *node, value any, was *node) {
	if n.holds(value) || n.target != nil && reflect.DeepEqual(w.current(n), value) {
		return
	}
	if n.Anchor != "" {
		w.anchors[n] = value
	}
	wasAlias := was.holds(value) && was.target != nil && !w.cautious
	if !n.isLike(value) || wasAlias {
		w.replace(n, value, was)
		return
	}
	items := w.plan(n, value, was)
	staysFilled := len(items) > 0 && len(n.entries) > 0
	switch {
	case n.isBlock() && staysFilled:
		w.block(n, items)
	case n.isFlow() && (staysFilled || n.hasComments()):
		w.flow(n, items)
	default:
		w.replace(n, value, was)
	}
}

// current is a node's value, given the edits of anchors so far.
func (w *writer) current(n *node) any {
	if value, changed := w.anchors[n.resolved()]; changed {
		return value
	}
	return n.value
}

// replace writes another value in place of a node. Its anchor stays, and so does the comment behind it.
func (w *writer) replace(n *node, value any, was *node) {
	spelt := w.spell(value, n, was, n.place)
	if n.Anchor != "" && !slices.Contains(strings.Fields(spelt.head), "&"+n.Anchor) {
		spelt.head = strings.TrimSpace("&" + n.Anchor + " " + spelt.head)
	}
	hadHead := n.start < n.headEnd
	switch {
	case n.place.root && n.isBlock() && !hadHead:
		w.keep(n.body)
		w.emit(w.asLine(spelt.head) + spelt.body)
	case n.isCompact():
		w.keep(n.start)
		w.emit(w.behindMark(spelt, n.place))
	case n.place.flow:
		w.replaceHead(n, spelt.head)
	default:
		w.replaceLines(n, spelt, was)
	}
	w.skip(n.end)
}

func (w *writer) replaceHead(n *node, head string) {
	start := n.start
	if head == "" {
		start = len(strings.TrimRight(w.text[:start], " \t"))
	} else if start == n.headEnd {
		head = " " + head
	}
	w.keep(start)
	w.emit(head)
	w.skip(n.headEnd)
}

func (w *writer) replaceLines(n *node, spelt spelling, was *node) {
	w.replaceHead(n, spelt.head)
	lineEnd := w.nextLine(n.headEnd)
	leavesNothing := spelt.head == "" && strings.TrimSpace(w.text[n.headEnd:lineEnd]) == ""
	aloneOnLine := strings.TrimSpace(w.text[w.lineStart(n.start):n.start]) == ""
	wasBelow := was != nil && was.isBlock() && !was.isCompact()
	switch {
	case leavesNothing && aloneOnLine:
		w.skip(lineEnd)
	case leavesNothing && n.place.inList && !wasBelow:
		w.emit(w.behindMark(spelt, n.place))
		w.skip(lineEnd)
		spelt.body = ""
	}
	w.keep(lineEnd)
	if wasBelow && was.isLike(spelt.value) {
		w.passCommentsAbove(was.entries[0])
	}
	w.emit(spelt.body)
	w.keep(n.body)
}
