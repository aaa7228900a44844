package ranchercluster

import (
	"context"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"terraform-provider-farrier/internal/base/field"
	"terraform-provider-farrier/internal/client/kube"
	"terraform-provider-farrier/internal/engine/apply"
	objectpath "terraform-provider-farrier/internal/engine/path"
	"terraform-provider-farrier/internal/task/provisioning"
	"terraform-provider-farrier/internal/typed/rancher"
	"terraform-provider-farrier/internal/typed/schema"
)

// Import gives the state of an existing cluster.
func Import(ctx context.Context, client *kube.Client, namespace, name string) (State, error) {
	seen, err := apply.Import(ctx, client, provisioning.Ref(namespace, name))
	if err != nil {
		return State{}, err
	}
	live, err := seen.View.Redacted(seen.Live, func() map[string]any { return nil })
	if err != nil {
		return State{}, err
	}
	return State{Arguments: inherit(live), Object: seen.State.WithoutManifest()}, nil
}

// Move gives the state for the arguments of a rancher2_cluster_v2. It needs no cluster.
func Move(stored schema.Value) (State, error) {
	manifest, _, err := rancher.Cluster().Encode(schema.Change{Planned: stored})
	if err != nil {
		return State{}, fmt.Errorf("in the state of the rancher2_cluster_v2, %w; use a removed block with destroy = false, and import the cluster", err)
	}
	// rancher2 stores everybody's, and leaves them alone while its configuration has none.
	put(manifest, atAnnotations.path(), nil)
	put(manifest, field.Path{"metadata", "labels"}, nil)
	arguments := inherit(manifest)
	for _, name := range []string{"cluster_v1_id", "resource_version"} {
		if value, _ := stored[name].(string); value != "" {
			arguments[name] = value
		}
	}
	return State{Arguments: arguments, Object: apply.FromMove(Ref(arguments).Object().Object, "").WithoutManifest()}, nil
}

// inherit gives the arguments for a cluster that someone else has written, without what Rancher has added to it and
// without what may be secret.
func inherit(cluster map[string]any) schema.Value {
	visible, _ := masked(nil, normalize(nil, cluster)).(map[string]any)
	for _, name := range []string{"labels", "annotations"} {
		entries, _ := schema.Get(visible, "metadata", name).(map[string]any)
		maps.DeleteFunc(entries, func(key string, _ any) bool { return isSystemKey(key) })
		if len(entries) == 0 {
			put(visible, field.Path{"metadata", name}, nil)
		}
	}
	// Of two variables with one name, the second counts as someone else's.
	seen := map[string]bool{}
	variables := slices.DeleteFunc(schema.Entries(atEnvVars.get(visible)), func(variable any) bool {
		name := objectpath.NameOf(variable)
		isRepeated := seen[name]
		seen[name] = true
		return isRepeated
	})
	if variables != nil {
		put(visible, atEnvVars.path(), variables)
	}

	arguments := rancher.Cluster().Decode(visible)
	spellOutZeros(rancher.Cluster(), arguments)
	put(arguments, field.Path{"rke_config", "local_auth_endpoint"}, nil)
	arguments["wait_for_ready"] = true
	return arguments
}

// spellOutZeros gives the zero to each argument that the cluster lacks, and that would get a default if it were omitted.
func spellOutZeros(block *schema.Field, arguments schema.Value) {
	for _, f := range block.Fields {
		switch value := arguments[f.Name]; {
		case f.Type == schema.Object:
			for _, entry := range schema.Entries(value) {
				spellOutZeros(f, entry.(schema.Value))
			}
		case value == nil && f.Default != nil:
			arguments[f.Name] = reflect.Zero(reflect.TypeOf(f.Default)).Interface()
		}
	}
}

// isSystemKey reports whether a label or an annotation is Rancher's, Farrier's or kubectl's.
func isSystemKey(key string) bool {
	domain, _, _ := strings.Cut(key, "/")
	return slices.ContainsFunc([]string{"cattle.io", "rancher.io", "farrier.io", "kubectl.kubernetes.io", "kapp.k14s.io"}, func(system string) bool {
		return domain == system || strings.HasSuffix(domain, "."+system)
	})
}
