package schema

import (
	"errors"

	kubejson "k8s.io/apimachinery/pkg/util/json"

	"terraform-provider-farrier/internal/typed/schema"
)

// State is a resource as Terraform stores it, whether Farrier or hashicorp's provider wrote it.
type State map[string]any

func ParseState(stored []byte) (State, error) {
	var state map[string]any
	if err := kubejson.Unmarshal(stored, &state); err != nil {
		return nil, errors.New("the stored state is not a JSON object")
	}
	return state, nil
}

// Of returns the tree's part of the state.
func (s State) Of(tree *schema.Field) schema.Value { return fromState(tree, s) }

func fromState(f *schema.Field, stored map[string]any) schema.Value {
	out := schema.Value{}
	for _, c := range f.Fields {
		v := stored[c.Name]
		items, isList := v.([]any)
		switch {
		case v == nil, isListBlock(c) && len(items) == 0:
			continue
		case c.Type == schema.Object:
			entries := []any{}
			for _, item := range schema.Entries(v) {
				object, _ := item.(map[string]any)
				entries = append(entries, fromState(c, object))
			}
			v = entries
			if !isList || isListOfOne(c) {
				v = entries[0]
			}
		}
		out[c.Name] = v
	}
	return out
}
