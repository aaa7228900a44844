package partial

import (
	"errors"
	"fmt"

	"terraform-provider-farrier/internal/engine/patch"
	objectpath "terraform-provider-farrier/internal/engine/path"
	tfpatch "terraform-provider-farrier/internal/tf/patch"
	tfschema "terraform-provider-farrier/internal/tf/schema"
	"terraform-provider-farrier/internal/tf/server"
	"terraform-provider-farrier/internal/typed/schema"
)

// part is an argument that goes into the patch.
type part struct {
	// field has its own name as its JSON.
	field *schema.Field
	// at is its place in the patch, which may depend on the other arguments.
	at func(arguments schema.Value) objectpath.Path
}

func fixed(names ...string) func(schema.Value) objectpath.Path {
	return func(schema.Value) objectpath.Path { return objectpath.Fields(names...) }
}

func (r *resource) read(values *server.Values) (schema.Value, error) {
	call := &server.Call{}
	arguments := tfschema.Read(call, r.tree, values)
	if call.Diagnostics.HasError() {
		return nil, errors.New(call.Diagnostics.Errors()[0].Detail())
	}
	return arguments, nil
}

func (r *resource) Decode(values *server.Values) (tfpatch.Spec, error) {
	given, err := r.read(values)
	if err != nil {
		return tfpatch.Spec{}, err
	}
	arguments := r.withDefaults(given)
	ref := r.target(arguments)
	var spec tfpatch.Spec
	spec.Spec = patch.Spec{
		Target:     patch.Target{APIVersion: ref.APIVersion, Kind: ref.Kind, Namespace: ref.Namespace, Name: ref.Name},
		MergeLists: r.mergeLists, Manager: text(arguments["field_manager"]), Force: arguments["force"] == true,
	}
	if !isTargetKnown(arguments) {
		spec.Unknown = tfpatch.Target
		return spec, nil
	}
	if !schema.Known(arguments) {
		spec.Unknown = tfpatch.Arguments
		return spec, nil
	}

	content := map[string]any{}
	for _, p := range r.parts {
		name := p.field.Name
		encoded, _, err := schema.Tree(p.field).Encode(schema.Change{Planned: arguments})
		if err == nil && !isEmpty(encoded[name]) {
			err = p.at(arguments).Set(content, encoded[name])
		}
		if err != nil {
			return spec, fmt.Errorf("%s: %w", name, err)
		}
	}
	spec.Patch = content
	return withWriteOnly(spec, given), nil
}

func (r *resource) Show(state *server.Values, current any) {
	arguments, _ := r.read(state) // Decode has just read them.
	content, _ := current.(map[string]any)
	for _, p := range r.parts {
		tree, name := schema.Tree(p.field), p.field.Name
		if !isEmpty(arguments[name]) {
			live, _ := p.at(arguments).Get(content)
			tfschema.Write(tree, tree.Decode(map[string]any{name: live}), state)
		}
	}
}

func text(argument any) string {
	s, _ := argument.(string)
	return s
}

func isEmpty(argument any) bool {
	entries, isMap := argument.(map[string]any)
	return argument == nil || isMap && len(entries) == 0
}
