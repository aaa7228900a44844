package document

import (
	"fmt"
	"strings"

	"go.yaml.in/yaml/v3"
)

const (
	// MaxBytes is the longest text that is read. The largest bundles of CRDs are about half of it.
	MaxBytes = 16 << 20
	// maxDepth is how deeply maps and lists may nest.
	maxDepth = 200
	// maxAliasBytes is how much YAML aliases may add to a text, counting every value as at least 16 bytes.
	maxAliasBytes = 16 << 20
)

var errTooDeep = fmt.Errorf("maps and lists nest more than %d deep, which is the limit", maxDepth)

// CheckLimits refuses text that is too long, too deep or expands too far. It is for text that a library is about to
// parse, and leaves syntax errors for that to report.
func CheckLimits(text string) error {
	err := checkLength(text)
	var root yaml.Node
	var size aliasMeter
	for decoder := yaml.NewDecoder(strings.NewReader(text)); err == nil && decoder.Decode(&root) == nil; {
		err = size.measure(&root, 0, false)
	}
	return err
}

func checkLength(text string) error {
	if len(text) > MaxBytes {
		return fmt.Errorf("the text is %d bytes long, and the limit is %d MiB", len(text), MaxBytes>>20)
	}
	return nil
}

// aliasMeter adds up what the aliases of a YAML stream expand to, before anything is built from them.
type aliasMeter struct{ aliasBytes int }

func (m *aliasMeter) measure(node *yaml.Node, depth int, aliased bool) error {
	if aliased {
		m.aliasBytes += max(len(node.Value), 16)
		if m.aliasBytes > maxAliasBytes {
			return fmt.Errorf("YAML aliases expand to more than %d MiB, which is the limit", maxAliasBytes>>20)
		}
	}
	switch node.Kind {
	case yaml.AliasNode:
		return m.measure(node.Alias, depth, true)
	case yaml.MappingNode, yaml.SequenceNode:
		depth++
		if depth > maxDepth {
			return atLine(node.Line, errTooDeep)
		}
	}
	for _, child := range node.Content {
		if err := m.measure(child, depth, aliased); err != nil {
			return err
		}
	}
	return nil
}
