package document

import (
	"cmp"
	"strings"

	"go.yaml.in/yaml/v3"
)

// layout is a document's formatting, which new entries follow. Each setting is taken from the first place that shows it.
type layout struct {
	newline string
	// indent is one level of indentation, and listIndent is that of a block list below its key.
	indent, listIndent string
	// colon follows a key in a flow collection, and space follows a comma there.
	colon, space          string
	knowsList, knowsSpace bool
}

func (l *layout) learnBlock(n *node) {
	if n.place.root || n.place.inList {
		return
	}
	indent := strings.TrimPrefix(n.entries[0].node.place.margin, n.place.margin)
	if n.Kind == yaml.MappingNode {
		l.indent = cmp.Or(l.indent, indent)
	} else if !l.knowsList {
		l.listIndent, l.knowsList = indent, true
	}
}

func (l *layout) learnFlow(n *node) {
	if len(n.entries) == 0 {
		return
	}
	text, first := n.source.text, n.entries[0]
	if n.source.json && n.isMultiline() {
		l.indent = cmp.Or(l.indent, strings.TrimPrefix(first.node.place.margin, n.place.margin))
	}
	if n.source.json && first.keyNode != nil {
		colon := text[first.keyNode.end:first.node.start]
		if !strings.Contains(colon, "\n") {
			l.colon = cmp.Or(l.colon, colon)
		}
	}
	if len(n.entries) > 1 && !l.knowsSpace {
		space := text[first.comma+1 : n.entries[1].start]
		if !strings.Contains(space, "\n") {
			l.space, l.knowsSpace = space, true
		}
	}
}

// setDefaults chooses the settings that the document does not show.
func (l *layout) setDefaults(json bool) {
	l.indent = cmp.Or(l.indent, "  ")
	if json && l.knowsSpace {
		l.colon = cmp.Or(l.colon, ":"+l.space)
	}
	l.colon = cmp.Or(l.colon, ": ")
	if !l.knowsSpace && strings.HasSuffix(l.colon, " ") {
		l.space = " "
	}
}
