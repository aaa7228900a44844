package patch

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"terraform-provider-farrier/internal/client/kube"
	"terraform-provider-farrier/internal/tf/server"
	tfvalue "terraform-provider-farrier/internal/tf/value"
)

// Plan also warns when a Secret's data is about to enter the state.
func (r resource) Plan(ctx context.Context, call *server.Call) {
	r.Resource.Plan(ctx, call)
	if call.State == nil || call.State.Same(call.Prior, "patch") {
		return
	}
	spec, err := codec{}.Decode(call.Config)
	isSecret := kube.Ref{APIVersion: spec.APIVersion, Kind: spec.Kind}.IsSecret()
	if err != nil || !isSecret {
		return
	}
	content := spec.Patch
	if content == nil {
		content = tfvalue.ToGo(call.Config.Get("patch")) // Its keys may be known, where its values are not.
	}
	if setsData(content) {
		call.Diagnostics.AddWarning("Secret stored in the state", fmt.Sprintf("The patch of %s on cluster %q has the Secret's data in patch, "+
			"which plans and the state keep as plain text. Move the data to patch_wo, which is never stored or shown.", spec.Target, call.Config.String("cluster")))
	}
}

var dataFields = []string{"data", "stringData"}

// setsData reports whether a patch of any type gives a value to a key of a Secret. Removing a key gives nothing away.
func setsData(content any) bool {
	if fields, isMap := content.(map[string]any); isMap {
		return slices.ContainsFunc(dataFields, func(name string) bool { return hasValue(fields[name]) })
	}
	operations, _ := content.([]any)
	return slices.ContainsFunc(operations, func(entry any) bool {
		operation, _ := entry.(map[string]any)
		pointer, _ := operation["path"].(string)
		field, _, _ := strings.Cut(strings.TrimPrefix(pointer, "/"), "/")
		return slices.Contains(dataFields, field) && hasValue(operation["value"])
	})
}

// hasValue reports whether there is more to value than nulls and directives.
func hasValue(value any) bool {
	fields, isMap := value.(map[string]any)
	if !isMap {
		return value != nil
	}
	for name, field := range fields {
		if !strings.HasPrefix(name, "$") && hasValue(field) {
			return true
		}
	}
	return false
}
