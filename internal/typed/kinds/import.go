package kinds

import (
	"maps"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"terraform-provider-farrier/internal/client/kube"
	"terraform-provider-farrier/internal/engine/managedfields"
	objectpath "terraform-provider-farrier/internal/engine/path"
	"terraform-provider-farrier/internal/typed/schema"
)

// Import returns the arguments that would make an object. Authored is the part of it that people and their tools wrote.
func (k *Kind) Import(authored map[string]any, live *unstructured.Unstructured) schema.Value {
	keepCreatorsMetadata(authored, live)
	tree := k.Schema()
	return k.inherit(tree.Refresh(tree.Decode(authored), live.Object, schema.PrivateState{}))
}

// Move returns the arguments in the state of the same resource of hashicorp's provider.
func (k *Kind) Move(theirs schema.Value) schema.Value {
	return k.inherit(k.Schema().WithoutZeros(theirs))
}

func (k *Kind) inherit(v schema.Value) schema.Value {
	v = k.Schema().NormalizeImported(v)
	if k.dropGenerated != nil {
		k.dropGenerated(v)
	}
	return v
}

// keepCreatorsMetadata drops from authored the labels and annotations that others than the object's creator have added.
// A configuration will hardly have them, and its first apply would remove them.
func keepCreatorsMetadata(authored map[string]any, live *unstructured.Unstructured) {
	owned := creatorsFields(live)
	if owned == nil {
		return
	}
	for _, path := range [][]string{{"metadata"}, {"spec", "template", "metadata"}} {
		metadata, _ := schema.Get(authored, path...).(map[string]any)
		for _, name := range []string{"labels", "annotations"} {
			entries, _ := metadata[name].(map[string]any)
			maps.DeleteFunc(entries, func(key string, _ any) bool {
				return !owned.Has(managedfields.PathOf(objectpath.Fields(path...).Field(name).Field(key)))
			})
			if len(entries) == 0 {
				delete(metadata, name)
			}
		}
	}
}

// creatorsFields guesses who created the object, and returns their managed fields. That is Farrier, or else whoever
// wrote the most outside the metadata, or else whoever came first.
func creatorsFields(live *unstructured.Unstructured) (owned *fieldpath.Set) {
	most := -1
	for _, entry := range managedfields.Of(live.Object) {
		if entry.Subresource != "" {
			continue
		}
		if entry.Manager == kube.DefaultFieldManager {
			return entry.Fields
		}
		size := countFields(entry.Fields.RecursiveDifference(fieldpath.NewSet(fieldpath.MakePathOrDie("metadata"))))
		if size > most {
			owned, most = entry.Fields, size
		}
	}
	return owned
}

// countFields gives the number of owned fields, and of the maps and lists on the way to them.
func countFields(fields *fieldpath.Set) int {
	n := fields.Members.Size()
	for element := range fields.Children.All() {
		n += 1 + countFields(fields.WithPrefix(element))
	}
	return n
}
