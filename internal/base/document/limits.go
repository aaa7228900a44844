package document

import (
	"fmt"
	"strings"

	"go.yaml.in/yaml/v3"
)

const (
	// MaxBytes is the longest text that is read. The largest bundles of CRDs are about half of it.
	MaxBytes = 16 << 20
	// MaxDepth is how deeply maps and lists may nest.
	MaxDepth = 200
	// MaxAliasBytes is how much YAML aliases may add to a text, counting every value as at least 16 bytes.
	MaxAliasBytes = 16 << 20
)

var errTooDeep = fmt.Errorf("maps and lists nest more than %d deep, which is the limit", MaxDepth)

// CheckLimits refuses text that is past a limit. It is for text that a library is about to read, and leaves every other
// mistake for that to find.
func CheckLimits(text string) error {
	err := checkLength(text)
	var root yaml.Node
	var size meter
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

// meter adds up what the aliases of a YAML stream stand for, before anything is built from them.
type meter struct{ aliasBytes int }

func (m *meter) measure(node *yaml.Node, depth int, aliased bool) error {
	if aliased {
		if m.aliasBytes += max(len(node.Value), 16); m.aliasBytes > MaxAliasBytes {
			return fmt.Errorf("YAML aliases expand to more than %d MiB, which is the limit", MaxAliasBytes>>20)
		}
	}
	switch node.Kind {
	case yaml.AliasNode:
		return m.measure(node.Alias, depth, true)
	case yaml.MappingNode, yaml.SequenceNode:
		if depth++; depth > MaxDepth {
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
