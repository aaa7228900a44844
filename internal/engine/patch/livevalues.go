package patch

import (
	"reflect"
	"slices"

	"k8s.io/apimachinery/pkg/runtime"

	"terraform-provider-farrier/internal/base/field"
	objectpath "terraform-provider-farrier/internal/engine/path"
	"terraform-provider-farrier/internal/engine/record"
)

// unmet gives the paths that are not as wanted, for an object whose record cannot say.
func (j *job) unmet() []objectpath.Path {
	var paths []objectpath.Path
	for _, w := range j.wants {
		live, found := w.Path.Get(j.ledger.Object())
		if found == (w.Op == record.Absent) || w.Op == record.Equal && !reflect.DeepEqual(live, w.Value) {
			paths = append(paths, w.Path)
		}
	}
	return paths
}

// missing marks a part of the patch that the object lacks, until all positions have been used.
type missing struct{}

// withLiveValues rewrites the plain patch to say what the object has at the drifted paths, so that a plan shows each live
// value beside ours. It gives nil if there is nothing that it may show.
//
// Terraform hides a sensitive value by its position, so no entry of ours may move: one that is missing leaves a null.
func (j *job) withLiveValues(drifted []objectpath.Path) any {
	if j.spec.ref().IsSecret() {
		return nil
	}
	patch, object := runtime.DeepCopyJSONValue(j.spec.Patch), j.ledger.Object()
	for _, w := range j.wants {
		if w.source == nil || j.ledger.IsSensitive(w.Path) || !slices.ContainsFunc(drifted, w.Path.Equal) {
			continue
		}
		source := w.source
		live, found := w.Path.Get(object)
		_, isEntry := source[len(source)-1].(int)
		switch {
		case found && (!isEntry || w.Op != record.Absent):
			live = align(w.Value, runtime.DeepCopyJSONValue(live))
		case j.spec.Type == JSON:
			source, live = source[:1], missing{}
		default:
			source, live = source[:j.missingEntry(w)], missing{}
		}
		replace(patch, source, live)
	}
	patch = dropMissing(patch)
	if reflect.DeepEqual(patch, j.spec.Patch) {
		return nil
	}
	return patch
}

// missingEntry is how much of the source leads to the outermost list entry that the object lacks, or all of it.
func (j *job) missingEntry(w want) int {
	path := objectpath.NewReader(j.ledger.Object()).MissingEntry(w.Path)
	if path == nil {
		path = w.Path
	}
	// The step into a document has no counterpart in the patch.
	steps := slices.DeleteFunc(slices.Clone(path), objectpath.Step.InText)
	return min(len(steps), len(w.source))
}

// align puts the entries of a live list that are also ours where we have them, and the others in the gaps or behind.
func align(ours, live any) any {
	wanted, isList := ours.([]any)
	others, liveIsList := live.([]any)
	if !isList || !liveIsList {
		return live
	}
	aligned := make([]any, len(wanted))
	for i, entry := range wanted {
		aligned[i] = missing{}
		if at := slices.IndexFunc(others, func(other any) bool { return reflect.DeepEqual(entry, other) }); at >= 0 {
			aligned[i] = others[at]
			others = slices.Delete(others, at, at+1)
		}
	}
	for i := range aligned {
		if aligned[i] == (missing{}) && len(others) > 0 {
			aligned[i], others = others[0], others[1:]
		}
	}
	return append(aligned, others...)
}

func replace(patch any, source field.Path, value any) {
	last := len(source) - 1
	name, _ := source[last].(string)
	at, _ := source[last].(int)
	switch parent := source[:last].Get(patch).(type) {
	case map[string]any:
		parent[name] = value
	case []any:
		parent[at] = value
	}
}

// dropMissing takes the missing marks out, but leaves a null for one that has list entries behind it.
func dropMissing(value any) any {
	switch value := value.(type) {
	case map[string]any:
		for name, child := range value {
			value[name] = dropMissing(child)
			if child == (missing{}) {
				delete(value, name)
			}
		}
	case []any:
		for len(value) > 0 && value[len(value)-1] == (missing{}) {
			value = value[:len(value)-1]
		}
		for i, entry := range value {
			value[i] = dropMissing(entry)
			if entry == (missing{}) {
				value[i] = nil
			}
		}
		return value
	}
	return value
}
