package kinds

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"terraform-provider-farrier/internal/shape"
)

// Metadata returns the metadata block of a whole object.
func Metadata(clusterScoped bool) *shape.Field {
	block := Reflect[metav1.ObjectMeta]().
		With("", shape.Named("metadata"), shape.Required, shape.Described("The object's name, labels and annotations."),
			shape.Only("annotations", "generate_name", "generation", "labels", "name", "namespace", "resource_version", "uid")).
		With("annotations", shape.Described("Annotations. Those that others add are left alone.")).
		With("labels", shape.Described("Labels. Those that others add are left alone.")).
		With("name", shape.Served, shape.Immutable, shape.Described("The object's name.")).
		With("generate_name", shape.Blank, shape.Immutable, shape.Described("A prefix for a random name, in place of `name`.")).
		With("namespace", shape.Default(metav1.NamespaceDefault), shape.Blank, shape.Immutable, shape.Described("The object's namespace.")).
		With("uid", shape.ReadOnly, shape.Described("Tells this object from others that have had its name.")).
		With("generation", shape.ReadOnly, shape.Volatile, shape.Described("Counts the changes to the spec.")).
		With("resource_version", shape.ReadOnly, shape.Volatile, shape.Described("Changes with every write."))
	block.JSON = "metadata"
	block.Child("generation").From = func(metadata map[string]any) any {
		generation, _ := metadata["generation"].(int64)
		return generation
	}
	if clusterScoped {
		return block.With("", shape.Without("namespace"))
	}
	return block
}

func idField() *shape.Field {
	return &shape.Field{
		Name: "id", ReadOnly: true, Description: "`NAMESPACE/NAME`, or `NAME` if the kind has no namespace.",
		From: func(object map[string]any) any {
			name := shape.Get(object, "metadata", "name")
			if namespace, ok := shape.Get(object, "metadata", "namespace").(string); ok {
				return namespace + "/" + name.(string)
			}
			return name
		},
	}
}

func (k *Kind) checkMetadata(config shape.Value) (problems []shape.Problem) {
	metadata, ok := config["metadata"].(shape.Value)
	if !ok {
		return nil
	}
	report := func(name, reason string) {
		problems = append(problems, shape.Problem{Path: k.Shape().Path("metadata." + name), Reason: reason})
	}
	name, prefix := metadata["name"], metadata["generate_name"]
	switch {
	case k.given != "":
		if name != nil && name != shape.Unknown && name != k.given {
			report("name", "can only be "+strconv.Quote(k.given))
		}
	case (name == nil || name == "") && (prefix == nil || prefix == ""):
		report("name", "or generate_name must be set")
	}
	for _, field := range []string{"labels", "annotations"} {
		entries, _ := metadata[field].(map[string]any)
		for _, key := range slices.Sorted(maps.Keys(entries)) {
			// The server ignores the case of an annotation's key, and puts no rule on its value.
			reasons := validation.IsQualifiedName(strings.ToLower(key))
			if value, _ := entries[key].(string); field == "labels" {
				reasons = append(validation.IsQualifiedName(key), validation.IsValidLabelValue(value)...)
			}
			if len(reasons) > 0 {
				report(field, "has an entry "+strconv.Quote(key)+" that Kubernetes refuses: "+reasons[0])
			}
		}
	}
	return problems
}
