package document

import (
	"cmp"
	"strings"

	"go.yaml.in/yaml/v3"
)

// gap is what stands around an entry between brackets: comments, lead, the entry, beforeComma, a comma, trail.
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

// flow edits the entries between a pair of brackets, in YAML or JSON.
func (w *writer) flow(n *node, items []item) {
	opening, around, closing := n.gaps()
	leads := w.leads(n, items, around, &closing)
	trailingComma := len(n.entries) > 0 && n.entries[len(n.entries)-1].comma > 0

	w.keep(n.content + 1)
	w.emit(opening)
	inComment := strings.Contains(opening, "#")
	begin := func(g gap) {
		if (inComment || g.comments != "") && !strings.Contains(g.lead, "\n") {
			g.lead = w.layout.newline + n.place.margin + w.layout.indent
		}
		w.emit(g.comments + g.lead)
	}
	at := place{flow: true, inList: n.Kind == yaml.SequenceNode, margin: n.place.margin, spread: n.spreadsEntries()}
	for i, it := range items {
		begin(leads[i])
		if newline := strings.LastIndexByte(leads[i].lead, '\n'); newline >= 0 {
			at.margin = leads[i].lead[newline+1:]
		}
		g := around[it.entry]
		if e := it.entry; e != nil {
			e.node.place.spread = at.spread
			w.emit(w.excerpt(e.node, e.start, e.end, it.value, it.was.valueNode()) + g.beforeComma)
		} else {
			w.emit(w.newEntry(it, at))
			g.trail = w.trailOf(it.was)
		}
		if i < len(items)-1 || trailingComma {
			w.emit(",")
		}
		w.emit(g.trail)
		inComment = strings.Contains(g.trail, "#")
	}
	begin(closing)
	w.skip(n.headEnd - 1)
	w.keep(n.headEnd)
}

// leads gives what is to stand before each item. Comment lines stay where they are, and a new entry does as its
// neighbour does. The comments above the last entries, if those go, are added to closing.
func (w *writer) leads(n *node, items []item, around map[*entry]gap, closing *gap) []gap {
	staying, _ := slots(items)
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

	first, usual := "", w.layout.space
	if len(n.entries) > 0 {
		first = around[n.entries[0]].lead
	}
	if len(n.entries) > 1 || strings.Contains(first, "\n") {
		usual = around[n.entries[len(n.entries)-1]].lead
	}
	leads := make([]gap, len(items))
	for i, it := range items {
		leads[i].lead = usual
		if it.entry != nil {
			leads[i], kept = kept[0], kept[1:]
		} else if len(kept) > 0 {
			leads[i].comments = kept[0].takeCommentsAbove(it.was)
		} else {
			leads[i].comments = closing.takeCommentsAbove(it.was)
		}
		wasFirst := it.entry != nil && len(kept) == len(staying)-1
		if i == 0 {
			leads[i].lead = first
		} else if wasFirst && !strings.Contains(leads[i].lead, "\n") {
			leads[i].lead = usual
		}
	}
	return leads
}

// takeCommentsAbove takes out the comments that stood above an entry of the original, and stayed when it was removed.
func (g *gap) takeCommentsAbove(was *entry) string {
	if was == nil {
		return ""
	}
	_, above := splitGap(was.node.source.text[was.above:was.start])
	rest, found := strings.CutPrefix(g.comments, above.comments)
	if !found || rest != "" && !strings.ContainsAny(rest[:1], "\r\n") {
		return ""
	}
	g.comments = rest
	return above.comments
}

// trailOf gives the comment behind an entry of the original, which went with it.
func (w *writer) trailOf(was *entry) string {
	if was == nil || !was.node.place.flow || w.json {
		return ""
	}
	rest := was.node.source.text[max(was.end, was.comma+1):]
	if !strings.HasPrefix(strings.TrimLeft(rest, " \t"), "#") {
		return ""
	}
	return rest[:strings.IndexAny(rest, "\r\n")]
}

// spreadsEntries reports whether the maps and lists in a flow collection take a line for each of their entries.
func (n *node) spreadsEntries() bool {
	for _, e := range n.entries {
		if len(e.node.entries) > 0 && (e.node.isSpread() || n.Kind == yaml.SequenceNode) {
			return e.node.isSpread()
		}
	}
	return n.isSpread()
}
