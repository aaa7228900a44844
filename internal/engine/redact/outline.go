package redact

import (
	"encoding/json"
	"maps"
	"slices"

	objectpath "terraform-provider-farrier/internal/engine/path"
)

// Outline is Paths as a private state stores them: a tree of JSON objects whose keys are fields and the names of list
// entries. It does not say which key is which. Below does not ask, and Resolve finds out.
type Outline Paths

// OutlineOf gives where a write-only document has its values, or nil if it has none. Any key of a list entry but its
// name may be secret, so a list with such keys counts as one value.
func OutlineOf(document any) Outline { return appendValues(nil, nil, document) }

func appendValues(outline Outline, at objectpath.Path, value any) Outline {
	switch value := value.(type) {
	case map[string]any:
		before := len(outline)
		for _, name := range slices.Sorted(maps.Keys(value)) {
			if !at.EndsInKey(name) {
				outline = appendValues(outline, at.Field(name), value[name])
			}
		}
		// An entry that has only a name is itself the value.
		if len(outline) > before || !at.EndsInKey("name") {
			return outline
		}
	case []any:
		identity := objectpath.IdentityOf(at.LastField(), value, nil)
		if identity.ByName() {
			for i, entry := range value {
				outline = appendValues(outline, at.Then(identity.Step(value, i)), entry)
			}
			return outline
		}
	}
	return append(outline, at)
}

// Resolve gives the paths with a step to a list entry wherever object has a list.
func (o Outline) Resolve(object map[string]any) (paths Paths) {
	for _, stored := range o {
		var path objectpath.Path
		for _, step := range stored {
			parent, _ := path.Get(object)
			if _, ok := parent.([]any); ok {
				path = path.Key(map[string]any{"name": step.Label()})
			} else {
				path = path.Field(step.Label())
			}
		}
		paths = append(paths, path)
	}
	return paths
}

// tree is the JSON of an Outline. An empty one stands for a value.
type tree map[string]tree

func (o Outline) MarshalJSON() ([]byte, error) {
	root := tree{}
	for _, path := range o {
		node := root
		for _, step := range path {
			name := step.Label()
			if node[name] == nil {
				node[name] = tree{}
			}
			node = node[name]
		}
	}
	return json.Marshal(root)
}

func (o *Outline) UnmarshalJSON(data []byte) error {
	var root tree
	err := json.Unmarshal(data, &root)
	if root != nil {
		*o = root.leaves(nil)
	}
	return err
}

func (t tree) leaves(at objectpath.Path) (outline Outline) {
	if len(t) == 0 {
		return Outline{at}
	}
	for _, name := range slices.Sorted(maps.Keys(t)) {
		outline = append(outline, t[name].leaves(at.Field(name))...)
	}
	return outline
}
