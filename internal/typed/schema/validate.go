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

// String writes the path as a configuration would, without the index of a Single block.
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
func (f *Field) Validate(config Value) []Problem { return f.validate(config, nil) }

func (f *Field) validate(config Value, path Path) (problems []Problem) {
	for _, c := range f.Fields {
		v := config[c.Name]
		if !c.isUnset(v) {
			problems = append(problems, c.validateField(v, path)...)
		}
	}
	return problems
}

func (f *Field) validateField(v any, parent Path) (problems []Problem) {
	report := func(reason string) {
		problems = append(problems, Problem{append(slices.Clip(parent), Step{Field: f}), reason})
	}
	if entries, ok := v.(map[string]any); ok && f.Type != Object {
		for _, key := range slices.Sorted(maps.Keys(entries)) {
			if _, err := f.Type.toJSON(entries[key]); err != nil {
				report(fmt.Sprintf("has an entry %q that %v", key, err))
			}
		}
		return problems
	}
	seen := map[string]bool{}
	for i, item := range Entries(v) {
		if _, err := f.Type.toJSON(item); err != nil {
			report(err.Error())
		}
		entry, ok := item.(Value)
		if !ok {
			continue
		}
		problems = append(problems, f.validate(entry, append(slices.Clip(parent), Step{f, i}))...)
		if key, ok := f.key(entry); ok && !f.isAtomic() {
			if seen[key] {
				report(fmt.Sprintf("appears twice with the same %s (%s); keep one", strings.Join(f.Keys, " and "), key))
			}
			seen[key] = true
		}
	}
	return problems
}
