package document

import "strings"

// editBlock edits the entries of a block collection. The comments above an entry stay if it is removed, and move with it
// if the list is reordered.
func (ed *editor) editBlock(n *node, items []wantedEntry) {
	at := n.entries[0].node.place
	staying, reordered := keptEntries(items)
	if n.isCompact() {
		ed.copyTo(n.body)
		ed.afterDash = true
	}
	pending := n.entries
	nextIsRemoved := func() bool { return len(pending) > 0 && (len(staying) == 0 || pending[0] != staying[0]) }
	removeNext := func() {
		ed.copyTo(pending[0].line)
		ed.skipEntry(pending[0])
		pending = pending[1:]
	}

	ed.copyTo(n.entries[0].above)
	for i, want := range items {
		if want.entry == nil {
			for nextIsRemoved() && pending[0].line == ed.cursor {
				removeNext()
			}
			if want.orig != nil && !reordered {
				ed.copyCommentsAbove(want.orig)
			} else if i == 0 && !reordered {
				ed.copyTo(n.body)
			}
			ed.emit(at.margin + ed.newEntry(want, at))
			continue
		}

		for nextIsRemoved() {
			removeNext()
		}
		slot, e := staying[0], want.entry
		staying, pending = staying[1:], pending[1:]
		if reordered {
			ed.copyTo(ed.commentsOf(slot))
			ed.emit(ed.text[ed.commentsOf(e):e.line] + at.margin + ed.editRange(e.node, e.start, e.end, want.value, want.orig.valueNode()))
			ed.skipEntry(slot)
			continue
		}
		ed.copyTo(e.line)
		ed.emit(at.margin)
		ed.skipTo(e.start)
		ed.edit(e.node, want.value, want.orig.valueNode())
		ed.copyTo(e.end)
	}
	for nextIsRemoved() {
		removeNext()
	}
}

func (ed *editor) skipEntry(e *entry) {
	ed.skipTo(e.end)
	// The blank lines below it may otherwise become part of a block scalar.
	for ed.conservative && ed.cursor < ed.limit && strings.TrimSpace(ed.text[ed.cursor:ed.nextLine(ed.cursor)]) == "" {
		ed.skipTo(ed.nextLine(ed.cursor))
	}
}

// commentsOf finds the start of the comment lines right above an entry.
func (s *source) commentsOf(e *entry) int {
	start := e.line
	for start > e.above && strings.TrimSpace(s.text[s.lineStart(start-1):start]) != "" {
		start = s.lineStart(start - 1)
	}
	return start
}

// copyCommentsAbove copies the comments and blank lines that stood above an entry of the original, if they come next.
// They stayed when the entry was removed, and it must come back below them.
func (ed *editor) copyCommentsAbove(orig *entry) {
	if orig.node.place.flow {
		return
	}
	for line := range strings.Lines(orig.node.source.text[orig.above:orig.line]) {
		for at := ed.cursor; at < ed.limit; at = ed.nextLine(at) {
			next := strings.TrimSpace(ed.text[at:ed.nextLine(at)])
			if next == strings.TrimSpace(line) {
				ed.copyTo(ed.nextLine(at))
				break
			}
			if next != "" && next[0] != '#' {
				break
			}
		}
	}
}
