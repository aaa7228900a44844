package patch

import (
	"reflect"
	"slices"

	"terraform-provider-farrier/internal/claim"
)

// unmet gives the paths that are not as wanted, for an object whose record cannot say.
func (j *job) unmet() []claim.Path {
	var paths []claim.Path
	for _, w := range j.wants {
		live, found := w.Path.Get(j.ledger.Object())
		if found == (w.Op == claim.Absent) || w.Op == claim.Equal && !reflect.DeepEqual(live, w.Value) {
			paths = append(paths, w.Path)
		}
	}
	return paths
}

// missing marks a part of the patch that the object lacks, until all positions have been used.
type missing struct{}

// current rewrites the plain patch to say what the object has at the drifted paths, so that a plan shows each live
// value beside ours. It gives nil if there is nothing that it may show.
func (j *job) current(drifted []claim.Path) any {
	patch, object := clone(j.spec.Patch), j.ledger.Object()
	for _, w := range j.wants {
		if w.source == nil || j.ledger.Hides(w.Path) || !slices.ContainsFunc(drifted, w.Path.Equal) {
			continue
		}
		source := w.source
		live, found := w.Path.Get(object)
		_, isEntry := source[len(source)-1].(int)
		switch {
		case found && (!isEntry || w.Op != claim.Absent):
			live = clone(live)
		case j.spec.Type == JSON:
			source, live = source[:1], missing{}
		default:
			source, live = source[:j.missingEntry(w)], missing{}
		}
		replace(patch, source, live)
	}
	if patch = sweep(patch); reflect.DeepEqual(patch, j.spec.Patch) {
		return nil
	}
	return patch
}

// missingEntry is how much of the source leads to the outermost list entry that the object lacks, or all of it.
func (j *job) missingEntry(w want) int {
	depth := 0
	for i, step := range w.Path {
		if step.Kind != claim.TextStep {
			depth++
		}
		if _, found := w.Path[:i+1].Get(j.ledger.Object()); step.InList() && !found {
			break
		}
	}
	return min(depth, len(w.source))
}

func replace(parent any, source []any, value any) {
	name, _ := source[0].(string)
	at, _ := source[0].(int)
	switch parent := parent.(type) {
	case map[string]any:
		if len(source) == 1 {
			parent[name] = value
		} else {
			replace(parent[name], source[1:], value)
		}
	case []any:
		if len(source) == 1 {
			parent[at] = value
		} else {
			replace(parent[at], source[1:], value)
		}
	}
}

func sweep(value any) any {
	switch value := value.(type) {
	case map[string]any:
		for name, child := range value {
			if value[name] = sweep(child); child == (missing{}) {
				delete(value, name)
			}
		}
	case []any:
		for i, entry := range value {
			value[i] = sweep(entry)
		}
		return slices.DeleteFunc(value, func(entry any) bool { return entry == missing{} })
	}
	return value
}
