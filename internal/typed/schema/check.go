package schema

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Path leads from the root of a tree to a field.
type Path []Step

// Step enters a field, and, unless it is the last, the entry Index of that field.
type Step struct {
	Field *Field
	Index int
}

// String spells the path as a configuration would, without the index of a block that appears once.
func (p Path) String() string {
	names := make([]string, len(p))
	for i, step := range p {
		names[i] = step.Field.Name
		if i < len(p)-1 && step.Field.Collection == List {
			names[i] += fmt.Sprintf("[%d]", step.Index)
		}
	}
	return strings.Join(names, ".")
}

// Path returns the way to a dotted path of argument names, through the first entry of each block.
func (f *Field) Path(dotted string) Path {
	var path Path
	for name := range strings.SplitSeq(dotted, ".") {
		f = f.Child(name)
		path = append(path, Step{Field: f})
	}
	return path
}

// Problem is a mistake in a configuration.
type Problem struct {
	Path   Path
	Reason string // continues a sentence that begins with the path
}

func (p Problem) Error() string { return p.Path.String() + " " + p.Reason }

// Validate finds the values that have no JSON form, and list entries that the server could not tell apart.
// It passes over what is unknown.
func (f *Field) Validate(config Value) []Problem { return f.check(config, nil) }

func (f *Field) check(config Value, at Path) (problems []Problem) {
	for _, c := range f.Fields {
		v := config[c.Name]
		if c.unset(v) {
			continue
		}
		report := func(reason string) {
			problems = append(problems, Problem{append(slices.Clip(at), Step{Field: c}), reason})
		}
		if entries, ok := v.(map[string]any); ok && c.Type != Object {
			for _, key := range slices.Sorted(maps.Keys(entries)) {
				if _, err := c.Type.toJSON(entries[key]); err != nil {
					report(fmt.Sprintf("has an entry %q that %v", key, err))
				}
			}
			continue
		}
		seen := map[string]bool{}
		for i, item := range entriesOf(v) {
			if _, err := c.Type.toJSON(item); err != nil {
				report(err.Error())
			}
			entry, ok := item.(Value)
			if !ok {
				continue
			}
			problems = append(problems, c.check(entry, append(slices.Clip(at), Step{c, i}))...)
			if c.Atomic {
				continue
			}
			if key, known := c.key(entry); known && seen[key] {
				report(fmt.Sprintf("appears twice with the same %s (%s); keep one", strings.Join(c.Keys, " and "), key))
			} else if known {
				seen[key] = true
			}
		}
	}
	return problems
}
