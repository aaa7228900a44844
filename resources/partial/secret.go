package partial

import (
	"fmt"
	"maps"
	"slices"

	tfpatch "terraform-provider-farrier/internal/tf/patch"
	"terraform-provider-farrier/internal/typed/schema"
)

const (
	writeOnlyData    = "data_wo"
	writeOnlyVersion = "data_wo_version"
)

func secretData() *resource {
	return &resource{
		name: "secret_v1_data", kind: "Secret", description: "Sets keys of a Secret that somebody else owns.",
		oneOf: []string{"data", writeOnlyData},
		parts: []part{{entries("data", "Values as plain text. They are stored in state; those of `data_wo` are not.", schema.Sensitive), fixed("stringData")}},
		options: []*schema.Field{
			{Name: writeOnlyData, Collection: schema.Map, Sensitive: true, Mode: schema.WriteOnly, Description: "Write-only values as plain text."},
			{Name: writeOnlyVersion, Description: "If set, `data_wo` is written when this changes or the Secret drifts, and not for each new value."},
		},
	}
}

func withWriteOnly(spec tfpatch.Spec, given schema.Value) tfpatch.Spec {
	spec.WriteOnlyVersion = text(given[writeOnlyVersion])
	if !schema.Known(given[writeOnlyData]) {
		spec.Unknown = tfpatch.WriteOnly
		return spec
	}
	values, _ := given[writeOnlyData].(map[string]any)
	// A null in a patch would remove the key.
	maps.DeleteFunc(values, func(_ string, value any) bool { return value == nil })
	if len(values) > 0 {
		spec.WriteOnly = map[string]any{"stringData": values}
	}
	return spec
}

func (r *resource) checkWriteOnly(config schema.Value) (problems []schema.Problem) {
	if config[writeOnlyVersion] != nil && config[writeOnlyVersion] != schema.Unknown && config[writeOnlyData] == nil {
		problems = append(problems, schema.Problem{Path: r.tree.Path(writeOnlyVersion), Reason: "is set without " + writeOnlyData})
	}
	values, _ := config[writeOnlyData].(map[string]any)
	for _, key := range slices.Sorted(maps.Keys(values)) {
		if stored := schema.Get(config, "data", key); stored != nil && stored != schema.Unknown && values[key] != nil {
			problems = append(problems, schema.Problem{Path: r.tree.Path(writeOnlyData), Reason: fmt.Sprintf("and data both have the key %q; keep one", key)})
		}
	}
	return problems
}
