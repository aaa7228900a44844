// Package field reads the paths by which users name a field of an object, in HCL's notation:
// status.loadBalancer.ingress[0].ip, or metadata.annotations["example.com/key"].
package field

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Path is a sequence of map keys (string) and list indexes (int). In a pattern, a step may also be a Wildcard.
type Path []any

// Wildcard is the step [*], which stands for each entry of a list or a map.
type Wildcard struct{}

var (
	step    = regexp.MustCompile(`^(?:\.([\w$/-]+)|\[(\d{1,9})\]|\[("(?:[^"\\]|\\.)*")\]|\[\*\])`)
	bareKey = regexp.MustCompile(`^[\w$/-]+$`)
)

// Parse reads a path to one field.
func Parse(text string) (Path, error) {
	path, err := ParsePattern(text)
	if slices.Contains(path, any(Wildcard{})) {
		return nil, fmt.Errorf("%q must name one field; write an index in place of [*]", text)
	}
	return path, err
}

// ParsePattern reads a path that may have [*] in it.
func ParsePattern(text string) (Path, error) {
	rest := text
	if !strings.HasPrefix(rest, ".") && !strings.HasPrefix(rest, "[") {
		rest = "." + rest
	}
	var path Path
	for match := step.FindStringSubmatch(rest); match != nil; match = step.FindStringSubmatch(rest) {
		if index, err := strconv.Atoi(match[2]); err == nil {
			path = append(path, index)
		} else if key, err := strconv.Unquote(match[3]); err == nil {
			path = append(path, key)
		} else if match[1] != "" {
			path = append(path, match[1])
		} else if match[0] == "[*]" {
			path = append(path, Wildcard{})
		} else {
			break
		}
		rest = rest[len(match[0]):]
	}
	if rest != "" {
		return nil, fmt.Errorf(`%q is not a field path; write one like spec.ports[0].name or metadata.labels["example.com/key"]`, text)
	}
	return path, nil
}

// String gives the form that Parse reads.
func (p Path) String() string {
	var text strings.Builder
	for _, step := range p {
		if key, ok := step.(string); ok && bareKey.MatchString(key) {
			text.WriteString("." + key)
		} else if step == (Wildcard{}) {
			text.WriteString("[*]")
		} else {
			fmt.Fprintf(&text, "[%#v]", step)
		}
	}
	return strings.TrimPrefix(text.String(), ".")
}

// Child gives a new path that is one step longer.
func (p Path) Child(step any) Path { return append(slices.Clip(p), step) }

// Expand gives the paths that a pattern stands for in a plain value.
func (p Path) Expand(value any) []Path {
	at := slices.Index(p, any(Wildcard{}))
	if at < 0 {
		return []Path{p}
	}
	var steps []any
	switch entries := p[:at].Get(value).(type) {
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(entries)) {
			steps = append(steps, key)
		}
	case []any:
		for i := range entries {
			steps = append(steps, i)
		}
	}
	var paths []Path
	for _, step := range steps {
		paths = append(paths, slices.Concat(p[:at], Path{step}, p[at+1:]).Expand(value)...)
	}
	return paths
}

// Get gives the value at the path in a plain value, or nil if there is none.
func (p Path) Get(value any) any {
	for _, step := range p {
		switch step := step.(type) {
		case string:
			entries, _ := value.(map[string]any)
			value = entries[step]
		case int:
			items, _ := value.([]any)
			if step >= len(items) {
				return nil
			}
			value = items[step]
		}
	}
	return value
}
