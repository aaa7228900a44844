package provisioning

import (
	"context"
	"reflect"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"terraform-provider-farrier/internal/client/kube"
	"terraform-provider-farrier/internal/typed/schema"
)

// get follows keys through maps. It gives nil where the way ends, and schema.Unknown below an unknown value.
func get(value any, keys ...string) any {
	for _, key := range keys {
		if value == schema.Unknown {
			break
		}
		fields, _ := value.(map[string]any)
		value = fields[key]
	}
	return value
}

// rke is get below a cluster's spec.rkeConfig.
func rke(cluster map[string]any, keys ...string) any {
	return get(get(cluster, "spec", "rkeConfig"), keys...)
}

// text gives "" for what is no string, such as an unknown value.
func text(value any, keys ...string) string {
	found, _ := get(value, keys...).(string)
	return found
}

func number(value any, keys ...string) (_ int64, isSet bool) {
	switch found := get(value, keys...).(type) {
	case int64:
		return found, true
	case float64:
		return int64(found), true
	}
	return 0, false
}

func list(value any, keys ...string) []any {
	found, _ := get(value, keys...).([]any)
	return found
}

// same compares two values of Rancher's Go types, in which a zero is the same as nothing.
func same(a, b any) bool { return reflect.DeepEqual(normalize(a, true), normalize(b, true)) }

// sameFreeForm compares two values of a free-form map, in which false and 0 mean something.
func sameFreeForm(a, b any) bool { return reflect.DeepEqual(normalize(a, false), normalize(b, false)) }

// normalize leaves out nulls and empty maps and lists, and gives each number as the float64 that Rancher makes of it.
func normalize(value any, dropZeros bool) any {
	switch value := value.(type) {
	case map[string]any:
		fields := map[string]any{}
		for key, item := range value {
			item = normalize(item, dropZeros)
			if item != nil {
				fields[key] = item
			}
		}
		if len(fields) == 0 {
			return nil
		}
		return fields
	case []any:
		if len(value) == 0 {
			return nil
		}
		items := make([]any, len(value))
		for i, item := range value {
			items[i] = normalize(item, dropZeros)
		}
		return items
	case int64:
		return normalize(float64(value), dropZeros)
	}
	if dropZeros && slices.Contains([]any{"", false, 0.0}, value) {
		return nil
	}
	return value
}

// isEmpty follows the planner's PruneEmpty, which decides what counts in a node's configuration and in a machine config.
func isEmpty(value any) bool { return value == "" || normalize(value, false) == nil }

// condition is an entry of status.conditions. One that is absent has no status.
type condition struct{ status, message string }

func conditionOf(object *unstructured.Unstructured, name string) condition {
	for _, entry := range list(object.Object, "status", "conditions") {
		if text(entry, "type") == name {
			return condition{text(entry, "status"), text(entry, "message")}
		}
	}
	return condition{}
}

func (c condition) isTrue() bool { return c.status == "True" }

// isObserved reports whether the object's status describes its present spec.
func isObserved(object *unstructured.Unstructured) bool {
	observed, _ := number(object.Object, "status", "observedGeneration")
	return observed >= object.GetGeneration()
}

// getter is Get in an apply, and GetCached in a plan.
type getter func(context.Context, kube.Ref) (*unstructured.Unstructured, error)
