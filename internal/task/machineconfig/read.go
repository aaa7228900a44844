package machineconfig

import (
	"context"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"terraform-provider-farrier/internal/client/kube"
	"terraform-provider-farrier/internal/run/scope"
	"terraform-provider-farrier/internal/task/object"
)

// Read refreshes a config. The failure is Gone if it is: Rancher deletes one that no cluster has used for an hour.
func Read(ctx context.Context, in *scope.Scope, client *kube.Client, state State) (State, error) {
	seen, err := object.Read(ctx, in, client, state.Object)
	if err != nil {
		return state, err
	}
	applied := state.Applied
	visible, err := seen.View.Redacted(seen.Live, func() map[string]any { return applied.manifest(seen.Live.GetName(), applied.Fields) })
	if err != nil {
		return state, err
	}
	applied.Fields = maps.Clone(applied.Fields)
	for name, value := range applied.Fields {
		isWriteOnly := slices.Contains(state.writeOnlyFields(), name)
		if !isWriteOnly && !(field{applied.Kind, name}).same(asStored(value), visible[name]) {
			applied.Fields[name] = field{applied.Kind, name}.masked(visible[name])
		}
	}
	live := unstructured.Unstructured{Object: visible}
	applied.Labels, applied.Annotations = refreshed(applied.Labels, live.GetLabels()), refreshed(applied.Annotations, live.GetAnnotations())
	return State{Object: seen.State, Applied: applied, Drift: seen.Drift}, nil
}

// refreshed gives the live entries that have an applied key.
func refreshed(applied, live map[string]string) map[string]string {
	maps.DeleteFunc(live, func(key, _ string) bool {
		_, isApplied := applied[key]
		return !isApplied
	})
	return live
}
