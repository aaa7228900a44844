package apply

import (
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"terraform-provider-farrier/internal/base/field"
	"terraform-provider-farrier/internal/engine/managedfields"
)

// compare gives Applied with each drifted field replaced by its live value, and the paths of those fields.
func (s State) compare(live *unstructured.Unstructured) (current map[string]any, drift []string) {
	if s.NoBaseline {
		return s.Applied, nil
	}
	tracked, baseline := s.tracked(), s.Baseline
	if baseline == nil {
		baseline = tracked
	}
	found := comparison{ignored: s.computed()}
	changed, _ := found.current(tracked, baseline, live.Object, s.root(live)).(map[string]any)
	if s.Ref.IsSecret() {
		found.drift = append(found.drift, s.contentDrift(live.Object, found.ignored)...)
	}
	if len(found.drift) == 0 {
		return s.Applied, nil
	}

	// What is not tracked stays as it was applied, in metadata too.
	metadata := withChanges(mapAt(s.Applied, "metadata"), mapAt(tracked, "metadata"), mapAt(changed, "metadata"))
	current = withChanges(s.Applied, tracked, changed)
	current["metadata"] = metadata
	return current, found.drift
}

// withChanges copies applied, and gives each key of tracked the value that it has in changed, or none.
func withChanges(applied, tracked, changed map[string]any) map[string]any {
	result := maps.Clone(applied)
	for key := range tracked {
		result[key] = changed[key]
		if changed[key] == nil {
			delete(result, key)
		}
	}
	return result
}

// comparison finds the applied fields whose live value is no longer the baseline's.
type comparison struct {
	ignored []field.Path
	drift   []string
}

// current gives want with each drifted field replaced by its live value, and notes the paths of those fields.
func (c *comparison) current(want, base, live any, at cursor) any {
	at, ok := at.open(want)
	// In a sensitive list, a field without a baseline differed from the manifest even when it was written.
	unknown := !ok || at.inSensitiveList && base == nil
	if unknown || slices.ContainsFunc(c.ignored, func(path field.Path) bool { return slices.Equal(path, at.path) }) {
		return want
	}
	switch want := want.(type) {
	case map[string]any:
		return c.currentMap(want, base, live, at)
	case []any:
		return c.currentList(want, base, live, at)
	}
	return c.currentValue(want, base, live, at)
}

func (c *comparison) currentValue(want, base, live any, at cursor) any {
	if equal(base, live) || at.sensitive != nil {
		return want
	}
	c.drift = append(c.drift, at.path.String())
	if at.inSensitiveList {
		return want
	}
	return live
}

func (c *comparison) currentMap(want map[string]any, base, live any, at cursor) any {
	before, _ := base.(map[string]any)
	found, isMap := live.(map[string]any)
	// The server leaves out a map that has lost its last key. What is missing then is the key.
	lostLastKey := live == nil && len(before) > 0 && len(want) > 0
	if !isMap && !lostLastKey {
		return c.currentValue(want, base, live, at)
	}
	keys := slices.Collect(maps.Keys(want))
	if at.whole() {
		keys = slices.AppendSeq(slices.AppendSeq(keys, maps.Keys(before)), maps.Keys(found))
	}
	slices.Sort(keys)

	current := make(map[string]any, len(want))
	for _, key := range slices.Compact(keys) {
		if value := c.current(want[key], before[key], found[key], at.field(key)); value != nil {
			current[key] = value
		}
	}
	return current
}

func (c *comparison) currentList(want []any, base, live any, at cursor) any {
	before, _ := base.([]any)
	found, _ := live.([]any)
	if len(before) == 0 && len(found) == 0 {
		return want
	}
	paired, cursors, ok := at.entries(want, found)
	if !ok {
		if len(before) != len(want) || len(found) != len(want) {
			return c.currentValue(want, base, live, at)
		}
		paired = found
		for i := range want {
			cursors = append(cursors, cursor{path: at.path.Child(i), layout: managedfields.Layout{Whole: true}})
		}
	}

	// A missing entry leaves a null, because Terraform knows the sensitive parts of a list by their index.
	current := make([]any, len(want))
	for i := range want {
		var was any
		if i < len(before) {
			was = before[i]
		}
		wasRemoved := paired[i] == nil && was != nil
		if wasRemoved && !cursors[i].sensitive.IsWhole() {
			c.drift = append(c.drift, cursors[i].path.String())
			continue
		}
		current[i] = c.current(want[i], was, paired[i], cursors[i])
	}
	return current
}
