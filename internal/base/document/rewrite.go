package document

import (
	"errors"
	"reflect"
	"strings"
)

var (
	errInherited    = errors.New("a key that is to go comes from a << merge; give it another value instead, or take it out of the merged map")
	errSharedAnchor = errors.New("the change is under a YAML anchor, and would reach its aliases too; " +
		"patch the places that use it instead, or replace the aliases with copies")
	errAnchorGone   = errors.New("the change would remove a YAML anchor, or move it behind its aliases; replace the aliases with copies")
	errUnterminated = errors.New("it ends in a block scalar without a final newline, which an entry below would change; add the newline")
	errUneditable   = errors.New("its layout allows no such edit without a change to another value; make the edit by hand")
)

// Rewrite edits text in place so that it holds value, with keys as they are written. Only the bytes of what is changed,
// added or removed differ; where that cannot be done, it fails. The text may be empty.
func Rewrite(text string, value any) (string, error) {
	return VerbatimKeys.rewrite(text, value, nil)
}

// RewriteForDisplay is Rewrite for a diff that a person reads. If no edit in place is possible it encodes value anew,
// so its result must never be written to a cluster.
func (k Keys) RewriteForDisplay(text string, value any) (string, error) {
	if edited, err := k.rewrite(text, value, nil); err == nil {
		return edited, nil
	}
	return EncodeYAML(value)
}

func (k Keys) rewrite(text string, value any, orig *node) (string, error) {
	src, err := parse(text, k)
	if err != nil {
		return "", err
	}
	staysEmpty := src.root == nil && value == nil
	if staysEmpty || src.root.holds(value) {
		return text, nil
	}
	src.chooseSyntax(orig)
	if orig != nil && src.json && !orig.source.json {
		orig = nil // Text from a YAML original may not be valid JSON.
	}

	for _, cautious := range []bool{false, true} {
		ed := &editor{source: src, limit: len(src.text), attempt: &attempt{conservative: cautious, anchors: map[*node]any{}}}
		edited := ed.editDocument(value, orig)
		if ed.err != nil {
			err = ed.err
			continue
		}
		if strings.HasPrefix(text, bom) {
			edited = bom + edited
		}
		candidates := []string{edited}
		if src.unterminated {
			// The final newline stays away, unless a block scalar needs it.
			candidates = []string{strings.TrimSuffix(edited, src.layout.newline), edited}
		}
		for _, candidate := range candidates {
			decoded, decodeErr := k.Decode(candidate)
			if decodeErr == nil && reflect.DeepEqual(decoded, value) {
				return candidate, nil
			}
			err = ed.explain(decodeErr)
		}
	}
	return "", err
}

// chooseSyntax decides whether a bare [] or {} is edited as JSON or as YAML. Readers of either accept JSON, so YAML is
// chosen only for the line that YAML encoders write for an empty list, or if the original was YAML.
func (s *source) chooseSyntax(orig *node) {
	if !s.json || len(s.root.entries) > 0 {
		return
	}
	s.json = s.unterminated || s.text != "[]"+s.layout.newline
	if orig != nil {
		s.json = orig.source.json
	}
	if !s.json {
		s.root.place.flow = false
		s.root.body = s.nextLine(s.root.headEnd)
		s.root.end = s.root.body
	}
}

// explain finds why the edited text does not hold the wanted value.
func (ed *editor) explain(decodeErr error) error {
	for _, n := range ed.aliased {
		if _, changed := ed.anchors[n]; changed {
			return atLine(n.Line, errSharedAnchor)
		}
	}
	switch {
	case errors.Is(decodeErr, errNoAnchor):
		return errAnchorGone
	case errors.Is(decodeErr, errTooDeep):
		return errTooDeep
	case ed.endsInBlockScalar():
		return errUnterminated
	}
	return errUneditable
}

// endsInBlockScalar reports whether a newline at the end of the text would become part of a value.
func (s *source) endsInBlockScalar() bool {
	last := s.root
	for last != nil && last.isBlock() {
		last = last.entries[len(last.entries)-1].node
	}
	isBlockScalar := last != nil && last.Style&blockStyles != 0
	return s.unterminated && isBlockScalar && last.end == len(s.text)
}

func (n *node) holds(value any) bool { return n != nil && reflect.DeepEqual(n.value, value) }
