package patch

import (
	"encoding/base64"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/api/validate/content"
	"k8s.io/apimachinery/pkg/util/validation"

	objectpath "terraform-provider-farrier/internal/engine/path"
	"terraform-provider-farrier/internal/engine/record"
)

// storedAsSent reports whether the server is sure to store the claims as they are, which saves a dry run.
func (j *job) storedAsSent() bool {
	ref := j.spec.ref()
	if j.ledger.Object()["immutable"] == true {
		return false
	}
	return !slices.ContainsFunc(j.wants, func(w want) bool {
		text, isText := w.Value.(string)
		name := w.Path.LastField()
		switch parent := w.Path.Parent().String(); {
		case !isText && w.Op != record.Absent:
			return true
		case parent == "metadata.labels":
			return len(content.IsLabelKey(name))+len(content.IsLabelValue(text)) > 0
		case parent == "metadata.annotations":
			return len(content.IsLabelKey(name)) > 0
		case parent == "data" && ref.IsSecret():
			_, err := base64.StdEncoding.DecodeString(text)
			return err != nil || len(validation.IsConfigMapKey(name)) > 0
		case parent == "data" && ref.APIVersion == "v1" && ref.Kind == "ConfigMap":
			return len(validation.IsConfigMapKey(name)) > 0
		}
		return true
	})
}

// normalizeEntries gives list entries the identities that the server gave them, with its defaults and its way to write a
// quantity. Otherwise they would never be found again.
func (j *job) normalizeEntries(result map[string]any) (changed bool) {
	found := objectpath.NewReader(result)
	for i := range j.wants {
		w := &j.wants[i]
		if found.Exists(w.Path) {
			continue
		}
		var ours, theirs any = j.edit.Object, result
		path := slices.Clone(w.Path)
		for depth, step := range w.Path {
			sent, _ := ours.([]any)
			stored, _ := theirs.([]any)
			at := step.Index(sent)
			wasSent := step.InList() && at >= 0
			if wasSent && len(sent) == len(stored) && step.Index(stored) < 0 {
				if step.Kind == objectpath.KeyStep {
					path[depth].Key = objectpath.KeyOf(stored[at], slices.Collect(maps.Keys(step.Key)))
				} else {
					path[depth].Entry = stored[at]
				}
				changed = true
				if depth == len(path)-1 && w.Op == record.Equal {
					w.Value = stored[at]
				}
			}
			ours, _ = step.Get(ours)
			theirs, _ = path[depth].Get(theirs)
		}
		w.Path = path
	}
	return changed
}

// claimDefaults claims the maps that the server adds beside a patched field, as it adds rollingUpdate beside a
// strategy's type. The original value may be invalid for as long as they are there.
func (j *job) claimDefaults(result map[string]any) (added bool) {
	before, asSent, asStored := objectpath.NewReader(j.ledger.Object()), objectpath.NewReader(j.edit.Object), objectpath.NewReader(result)
	var seen objectpath.Index[bool]
	for _, w := range j.wants {
		parent := w.Path.Parent()
		if len(parent) == 0 || parent[0].Name == "metadata" || seen.First(parent) || !before.Exists(parent) {
			continue
		}
		seen.Add(parent, true)
		sent, stored := asSent.Map(parent), asStored.Map(parent)
		for _, name := range slices.Sorted(maps.Keys(stored)) {
			path := parent.Field(name)
			defaults, _ := stored[name].(map[string]any)
			if len(defaults) > 0 && sent[name] == nil && !slices.ContainsFunc(j.wants, func(w want) bool { return w.Path.Overlaps(path) }) {
				j.wants, added = append(j.wants, want{Claim: record.Claim{Path: path, Op: record.Present, WriteOnly: w.WriteOnly}}), true
			}
		}
	}
	return added
}
