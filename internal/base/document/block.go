package document

import "strings"

// block edits the entries of a block collection. The comments above an entry stay if it goes, and follow it if it moves.
func (w *writer) block(n *node, items []item) {
	at := n.entries[0].node.place
	staying, reordered := slots(items)
	if n.isCompact() {
		w.keep(n.body)
		w.afterDash = true
	}
	pending := n.entries
	pendingGoes := func() bool { return len(pending) > 0 && (len(staying) == 0 || pending[0] != staying[0]) }
	drop := func() {
		w.keep(pending[0].line)
		w.skipEntry(pending[0])
		pending = pending[1:]
	}

	w.keep(n.entries[0].above)
	for i, it := range items {
		if it.entry == nil {
			for pendingGoes() && pending[0].line == w.cursor {
				drop()
			}
			if it.was != nil && !reordered {
				w.passCommentsAbove(it.was)
			} else if i == 0 && !reordered {
				w.keep(n.body)
			}
			w.emit(at.margin + w.newEntry(it, at))
			continue
		}

		for pendingGoes() {
			drop()
		}
		slot, e := staying[0], it.entry
		staying, pending = staying[1:], pending[1:]
		if reordered {
			w.keep(w.commentsOf(slot))
			w.emit(w.text[w.commentsOf(e):e.line] + at.margin + w.excerpt(e.node, e.start, e.end, it.value, it.was.valueNode()))
			w.skipEntry(slot)
			continue
		}
		w.keep(e.line)
		w.emit(at.margin)
		w.skip(e.start)
		w.edit(e.node, it.value, it.was.valueNode())
		w.keep(e.end)
	}
	for pendingGoes() {
		drop()
	}
}

func (w *writer) skipEntry(e *entry) {
	w.skip(e.end)
	// The blank lines below it may otherwise become part of a block scalar.
	for w.cautious && w.cursor < w.limit && strings.TrimSpace(w.text[w.cursor:w.nextLine(w.cursor)]) == "" {
		w.skip(w.nextLine(w.cursor))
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

// passCommentsAbove copies the comments and blank lines that stood above an entry of the original, if they come next.
// They stayed behind when it was removed.
func (w *writer) passCommentsAbove(was *entry) {
	if was.node.place.flow {
		return
	}
	for line := range strings.Lines(was.node.source.text[was.above:was.line]) {
		for at := w.cursor; at < w.limit; at = w.nextLine(at) {
			next := strings.TrimSpace(w.text[at:w.nextLine(at)])
			if next == strings.TrimSpace(line) {
				w.keep(w.nextLine(at))
				break
			}
			if next != "" && next[0] != '#' {
				break
			}
		}
	}
}
