package kinds

import (
	"reflect"
	"slices"

	runtimeschema "k8s.io/apimachinery/pkg/runtime/schema"

	"terraform-provider-farrier/internal/base/field"
	"terraform-provider-farrier/internal/engine/immutable"
	"terraform-provider-farrier/internal/typed/schema"
)

// withImmutable marks the arguments that stand for the kind's immutable fields. As in hashicorp's provider, any change to
// one replaces the object, even of a sort that the server sometimes allows.
func (k *Kind) withImmutable(tree *schema.Field) *schema.Field {
	for _, f := range immutable.Of(runtimeschema.FromAPIVersionAndKind(k.APIVersion, k.Kind).GroupKind()) {
		argument := argumentFor(tree, f.Path)
		// immutableContentChanged has those that depend on the object.
		if argument != "" && !f.OptIn {
			tree = tree.With(argument, schema.Immutable)
		}
	}
	return tree
}

// argumentFor gives the dotted path of the argument for a JSON path, or "" if there is none. A block that the API does not
// have, such as persistent_volume_source, stands for all its fields.
func argumentFor(block *schema.Field, path field.Path) string {
	isNamed := func(f *schema.Field) bool { return f.JSON == path[0] }
	for _, child := range block.Fields {
		if child.JSON == "" && slices.ContainsFunc(child.Fields, isNamed) {
			return child.Name
		}
		if !isNamed(child) {
			continue
		}
		if len(path) == 1 {
			return child.Name
		}
		rest := argumentFor(child, path[1:])
		if rest != "" {
			return child.Name + "." + rest
		}
	}
	return ""
}

// Changes is what a change of arguments does on the server.
type Changes struct {
	// Object is false if only arguments that steer the provider change.
	Object bool
	// Generation says that the change is of a sort that metadata.generation counts.
	Generation bool
}

func (k *Kind) Changes(prior, planned schema.Value) (changes Changes) {
	for _, f := range k.Schema().Fields {
		if f.IsSent() && !reflect.DeepEqual(prior[f.Name], planned[f.Name]) {
			changes.Object = true
			changes.Generation = changes.Generation || f.Name != "metadata"
		}
	}
	// A Deployment's ReplicaSets get its annotations.
	if k.Kind == "Deployment" && !equalAt(prior, planned, "metadata", "annotations") {
		changes.Generation = true
	}
	return changes
}
