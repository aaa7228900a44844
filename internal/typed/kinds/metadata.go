package kinds

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"terraform-provider-farrier/internal/typed/schema"
)

// Metadata returns the metadata block of a whole object.
func Metadata(clusterScoped bool) *schema.Field {
	block := Reflect[metav1.ObjectMeta]().
		With("", schema.NestedAs("metadata"), schema.Required, schema.Described("The object's name, labels and annotations."),
			schema.Only("annotations", "generate_name", "generation", "labels", "name", "namespace", "resource_version", "uid")).
		With("annotations", schema.Described("Annotations. Those that others add are left alone.")).
		With("labels", schema.Described("Labels. Those that others add are left alone.")).
		With("name", schema.OptionalComputed, schema.Immutable, schema.Described("The object's name.")).
		With("generate_name", schema.ZeroIsUnset, schema.Immutable, schema.Described("A prefix for a random name, in place of `name`.")).
		With("namespace", schema.Default(metav1.NamespaceDefault), schema.ZeroIsUnset, schema.Immutable, schema.Described("The object's namespace.")).
		With("uid", schema.Computed, schema.Described("Tells this object from others that have had its name.")).
		With("generation", schema.Computed, schema.From(generationOf), schema.Described("Counts the changes to the spec.")).
		With("resource_version", schema.Computed, schema.Described("Changes with every write."))
	if clusterScoped {
		return block.With("", schema.Without("namespace"))
	}
	return block
}

// generationOf gives 0 for a kind that has no generation.
func generationOf(metadata map[string]any) any {
	generation, _ := metadata["generation"].(int64)
	return generation
}

func (k *Kind) metadata(style schema.Style) *schema.Field {
	block := Metadata(k.ClusterScoped).With("", style)
	if k.ClusterScoped && style == schema.Attribute {
		block = block.With("", schema.Adding(ignored("namespace"))) // hashicorp's provider accepts one here.
	}
	if k.fixedName != "" {
		block = block.With("", schema.Without("generate_name")).With("name", schema.Optional, schema.Default(k.fixedName))
	}
	return block
}

var idField = result("id", "`NAMESPACE/NAME`, or `NAME` if the kind has no namespace.", func(object map[string]any) any {
	name := schema.Get(object, "metadata", "name")
	if namespace, ok := schema.Get(object, "metadata", "namespace").(string); ok {
		return namespace + "/" + name.(string)
	}
	return name
})

// RequireName reports a metadata block that has no name. With mayGenerate, generate_name will do.
func RequireName(tree *schema.Field, config schema.Value, mayGenerate bool) []schema.Problem {
	metadata, known := config["metadata"].(schema.Value)
	isBlank := func(name string) bool { return metadata[name] == nil || metadata[name] == "" }
	switch {
	case !known || !isBlank("name"):
		return nil
	case !mayGenerate:
		return []schema.Problem{{Path: tree.Path("metadata.name"), Reason: "must be set"}}
	case isBlank("generate_name"):
		return []schema.Problem{{Path: tree.Path("metadata.name"), Reason: "or generate_name must be set"}}
	}
	return nil
}

func (k *Kind) validateMetadata(config schema.Value) (problems []schema.Problem) {
	metadata, _ := config["metadata"].(schema.Value)
	report := func(name, reason string) {
		problems = append(problems, schema.Problem{Path: k.Schema().Path("metadata." + name), Reason: reason})
	}
	name := metadata["name"]
	switch {
	case k.fixedName == "":
		problems = RequireName(k.Schema(), config, true)
	case name != nil && name != schema.Unknown && name != k.fixedName:
		report("name", "can only be "+strconv.Quote(k.fixedName))
	}
	for _, field := range []string{"labels", "annotations"} {
		entries, _ := metadata[field].(map[string]any)
		for _, key := range slices.Sorted(maps.Keys(entries)) {
			// The server ignores the case of an annotation's key, and puts no rule on its value.
			reasons := validation.IsQualifiedName(strings.ToLower(key))
			if field == "labels" {
				value, _ := entries[key].(string)
				reasons = append(validation.IsQualifiedName(key), validation.IsValidLabelValue(value)...)
			}
			if len(reasons) > 0 {
				report(field, "has an entry "+strconv.Quote(key)+" that Kubernetes refuses: "+reasons[0])
			}
		}
	}
	return problems
}
