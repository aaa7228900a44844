package document

import (
	"cmp"
	"strings"

	"go.yaml.in/yaml/v3"
)

// gap is the text around an entry of a flow collection. The order is: comments, lead, the entry, beforeComma, a comma, trail.
type gap struct {
	// comments are the whole lines above, and lead is the white space right before. Each starts with its newline, if any.
	comments, lead string
	// trail is the rest of the line, if the next entry is on another.
	beforeComma, trail string
}

// gaps gives what follows the opening bracket on its line, each entry's gap, and the gap of the closing bracket.
func (n *node) gaps() (opening string, around map[*entry]gap, closing gap) {
	text := n.source.text
	around = make(map[*entry]gap, len(n.entries))
	startOf := func(i int) int {
		if i < len(n.entries) {
			return n.entries[i].start
		}
		return n.headEnd - 1
	}
	opening, next := splitGap(text[n.content+1 : startOf(0)])
	for i, e := range n.entries {
		g, end := next, e.end
		if e.comma > 0 {
			g.beforeComma, end = text[e.end:e.comma], e.comma+1
		}
		g.trail, next = splitGap(text[end:startOf(i+1)])
		around[e] = g
	}
	return opening, around, next
}

func splitGap(text string) (trail string, next gap) {
	first, last := strings.IndexByte(text, '\n'), strings.LastIndexByte(text, '\n')
	if first < 0 {
		return "", gap{lead: text}
	}
	trail = strings.TrimSuffix(text[:first], "\r")
	last = len(strings.TrimSuffix(text[:last], "\r"))
	return trail, gap{comments: text[len(trail):last], lead: text[last:]}
}

func (n *node) hasComments() bool {
	opening, around, closing := n.gaps()
	for _, g := range around {
		if strings.Contains(g.comments+g.trail, "#") {
			return true
		}
	}
	return strings.Contains(opening+closing.comments, "#")
}

// editFlow edits the entries between a pair of brackets, in YAML or JSON.
func (ed *editor) editFlow(n *node, items []wantedEntry) {
	opening, around, closing := n.gaps()
	leads := ed.leads(n, items, around, &closing)
	trailingComma := len(n.entries) > 0 && n.entries[len(n.entries)-1].comma > 0

	ed.copyTo(n.content + 1)
	ed.emit(opening)
	inComment := strings.Contains(opening, "#")
	begin := func(g gap) {
		if (inComment || g.comments != "") && !strings.Contains(g.lead, "\n") {
			g.lead = ed.layout.newline + n.place.margin + ed.layout.indent
		}
		ed.emit(g.comments + g.lead)
	}
	at := place{flow: true, inList: n.Kind == yaml.SequenceNode, margin: n.place.margin, multiline: n.hasMultilineChildren()}
	for i, want := range items {
		begin(leads[i])
		if newline := strings.LastIndexByte(leads[i].lead, '\n'); newline >= 0 {
			at.margin = leads[i].lead[newline+1:]
		}
		g := around[want.entry]
		if e := want.entry; e != nil {
			e.node.place.multiline = at.multiline
			ed.emit(ed.editRange(e.node, e.start, e.end, want.value, want.orig.valueNode()) + g.beforeComma)
		} else {
			ed.emit(ed.newEntry(want, at))
			g.trail = ed.trailingComment(want.orig)
		}
		if i < len(items)-1 || trailingComma {
			ed.emit(",")
		}
		ed.emit(g.trail)
		inComment = strings.Contains(g.trail, "#")
	}
	begin(closing)
	ed.skipTo(n.headEnd - 1)
	ed.copyTo(n.headEnd)
}

// leads returns the comments and white space to write before each wanted entry. Comment lines stay where they are, and a
// new entry is indented like its neighbours. If the last entries are removed, the comments above them move to closing.
func (ed *editor) leads(n *node, items []wantedEntry, around map[*entry]gap, closing *gap) []gap {
	staying, _ := keptEntries(items)
	var kept []gap
	var left gap
	for _, e := range n.entries {
		g := around[e]
		left.comments += g.comments
		if strings.Contains(g.lead, "\n") || e == n.entries[0] {
			left.lead = g.lead
		}
		if len(kept) < len(staying) && e == staying[len(kept)] {
			kept = append(kept, gap{comments: left.comments, lead: cmp.Or(left.lead, g.lead)})
			left = gap{}
		}
	}
	closing.comments = left.comments + closing.comments

	first, usual := "", ed.layout.space
	if len(n.entries) > 0 {
		first = around[n.entries[0]].lead
	}
	if len(n.entries) > 1 || strings.Contains(first, "\n") {
		usual = around[n.entries[len(n.entries)-1]].lead
	}
	leads := make([]gap, len(items))
	for i, want := range items {
		leads[i].lead = usual
		if want.entry != nil {
			leads[i], kept = kept[0], kept[1:]
		} else if len(kept) > 0 {
			leads[i].comments = kept[0].takeCommentsAbove(want.orig)
		} else {
			leads[i].comments = closing.takeCommentsAbove(want.orig)
		}
		wasFirst := want.entry != nil && len(kept) == len(staying)-1
		if i == 0 {
			leads[i].lead = first
		} else if wasFirst && !strings.Contains(leads[i].lead, "\n") {
			leads[i].lead = usual
		}
	}
	return leads
}

// takeCommentsAbove takes out the comments that stood above an entry of the original, and stayed when it was removed.
func (g *gap) takeCommentsAbove(orig *entry) string {
	if orig == nil {
		return ""
	}
	_, above := splitGap(orig.node.source.text[orig.above:orig.start])
	rest, found := strings.CutPrefix(g.comments, above.comments)
	endsAtLine := rest == "" || strings.ContainsAny(rest[:1], "\r\n")
	if !found || !endsAtLine {
		return ""
	}
	g.comments = rest
	return above.comments
}

// trailingComment returns the comment after an entry of the original, which was removed with it.
func (ed *editor) trailingComment(orig *entry) string {
	if orig == nil || !orig.node.place.flow || ed.json {
		return ""
	}
	rest := orig.node.source.text[max(orig.end, orig.comma+1):]
	if !strings.HasPrefix(strings.TrimLeft(rest, " \t"), "#") {
		return ""
	}
	return rest[:strings.IndexAny(rest, "\r\n")]
}

// hasMultilineChildren reports whether the maps and lists in a flow collection take a line for each of their entries.
func (n *node) hasMultilineChildren() bool {
	for _, e := range n.entries {
		if len(e.node.entries) > 0 && (e.node.isMultiline() || n.Kind == yaml.SequenceNode) {
			return e.node.isMultiline()
		}
	}
	return n.isMultiline()
}
