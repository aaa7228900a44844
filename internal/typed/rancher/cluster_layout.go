package rancher

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"terraform-provider-farrier/internal/typed/schema"
)

// These convert where the API's layout is not that of the arguments.

var clusterMetadata = []string{"name", "namespace", "labels", "annotations"}

func clusterToJSON(spec map[string]any) map[string]any {
	metadata := map[string]any{}
	for _, name := range clusterMetadata {
		if value, ok := spec[name]; ok {
			metadata[name] = value
			delete(spec, name)
		}
	}
	return map[string]any{"apiVersion": "provisioning.cattle.io/v1", "kind": "Cluster", "metadata": metadata, "spec": spec}
}

func clusterFromJSON(object map[string]any) map[string]any {
	flat := map[string]any{}
	for _, part := range []string{"spec", "metadata"} {
		fields, _ := object[part].(map[string]any)
		maps.Copy(flat, fields)
	}
	flat["id"] = fmt.Sprintf("%v/%v", flat["namespace"], flat["name"])
	flat["clusterName"] = schema.Get(object, "status", "clusterName")
	return flat
}

// clusterNest turns keys such as limits.cpu into maps.
func clusterNest(flat map[string]any) map[string]any {
	nested := map[string]any{}
	for key, value := range flat {
		outer, inner, _ := strings.Cut(key, ".")
		if nested[outer] == nil {
			nested[outer] = map[string]any{}
		}
		nested[outer].(map[string]any)[inner] = value
	}
	return nested
}

func clusterFlatten(nested map[string]any) map[string]any {
	flat := map[string]any{}
	for outer, value := range nested {
		entries, _ := value.(map[string]any)
		for inner, value := range entries {
			flat[outer+"."+inner] = value
		}
	}
	return flat
}

const clusterHostname = "hostname"

// clusterByHostname turns each list of registries into a map by host, which is unknown while a host is.
func clusterByHostname(registries map[string]any) map[string]any {
	for name, list := range registries {
		byHost := map[string]any{}
		registries[name] = byHost
		for _, item := range schema.Entries(list) {
			entry, _ := item.(map[string]any)
			host, isKnown := entry[clusterHostname].(string)
			if !isKnown {
				registries[name] = schema.Unknown
				break
			}
			delete(entry, clusterHostname)
			byHost[host] = entry
		}
	}
	return registries
}

func clusterWithHostnames(registries map[string]any) map[string]any {
	lists := map[string]any{}
	for name, value := range registries {
		byHost, _ := value.(map[string]any)
		var list []any
		for _, host := range slices.Sorted(maps.Keys(byHost)) {
			entry := map[string]any{clusterHostname: host}
			fields, _ := byHost[host].(map[string]any)
			maps.Copy(entry, fields)
			list = append(list, entry)
		}
		lists[name] = list
	}
	return lists
}
