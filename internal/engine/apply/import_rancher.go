package apply

import (
	"maps"
	"reflect"
	"slices"
	"strings"

	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"terraform-provider-farrier/internal/client/kube"
	"terraform-provider-farrier/internal/engine/managedfields"
)

// Whatever the dashboard or the rancher2 provider writes has the same field manager as most of Rancher's controllers. So
// an import keeps that manager's fields, and leaves out by name what the controllers add.

// isRanchersAPI reports whether the entry may hold what a user wrote to one of Rancher's own kinds.
func isRanchersAPI(entry managedfields.Entry) bool {
	group, _, _ := strings.Cut(entry.APIVersion, "/")
	return entry.Manager == "rancher" && isRanchersDomain(group)
}

// isRanchersController recognises the controllers with a manager of their own, such as rancher-v2.15.0-secret-migrator.
func isRanchersController(entry managedfields.Entry) bool {
	return entry.Operation == managedfields.Update && strings.HasPrefix(entry.Manager, "rancher-v")
}

var selectorConfigPath = fieldpath.MakePathOrDie("spec", "rkeConfig", "machineSelectorConfig")

// rewrittenByRancher gives a user's list that the secret migrator owns because it has changed one value in it.
func rewrittenByRancher(entry managedfields.Entry) *fieldpath.Set {
	if !isRanchersController(entry) {
		return fieldpath.NewSet()
	}
	return entry.Fields.Intersection(fieldpath.NewSet(selectorConfigPath))
}

func isRanchersDomain(domain string) bool { return strings.HasSuffix(domain, ".cattle.io") }

// ranchersKeys are the labels and annotations that Rancher puts on what a user has made.
var ranchersKeys = []string{
	"field.cattle.io/creatorId", "provisioning.cattle.io/management-cluster-display-name", "ownerBindingsCreated",
}

// dropRanchersAdditions removes Rancher's finalizers, the cluster that has come to own a machine config, the driver's
// schema in each machine pool, and the structs that a controller has spelt out.
func dropRanchersAdditions(object map[string]any, ref kube.Ref) {
	metadata := mapAt(object, "metadata")
	dropEntries(metadata, "finalizers", func(entry any) bool {
		finalizer, _ := entry.(string)
		domain, _, _ := strings.Cut(finalizer, "/")
		return isRanchersDomain(domain)
	})
	switch groupKind(ref).Group {
	case "rke-machine-config.cattle.io":
		dropEntries(metadata, "ownerReferences", func(entry any) bool {
			owner, _ := entry.(map[string]any)
			return owner["kind"] == "Cluster"
		})
	case "provisioning.cattle.io":
		pools, _ := mapAt(object, "spec", "rkeConfig")["machinePools"].([]any)
		for _, entry := range pools {
			pool, _ := entry.(map[string]any)
			delete(pool, "dynamicSchemaSpec")
		}
		config := mapAt(object, "spec", "rkeConfig")
		dropZeroStructs(mapAt(config, "upgradeStrategy"), "controlPlaneDrainOptions", "workerDrainOptions")
		dropZeroStructs(config, "upgradeStrategy", "dataDirectories", "machinePoolDefaults")
		dropZeroStructs(mapAt(object, "spec"), "localClusterAuthEndpoint")
	}
}

// dropZeroStructs removes the named maps that hold only zero values. To Rancher that is the same as having none.
func dropZeroStructs(parent map[string]any, names ...string) {
	isSet := func(value any) bool { return value != nil && !reflect.ValueOf(value).IsZero() }
	for _, name := range names {
		if !slices.ContainsFunc(slices.Collect(maps.Values(mapAt(parent, name))), isSet) {
			delete(parent, name)
		}
	}
}

// dropEntries removes entries from a list, and the list if that leaves it empty.
func dropEntries(parent map[string]any, name string, drop func(entry any) bool) {
	list, _ := parent[name].([]any)
	if kept := slices.DeleteFunc(slices.Clone(list), drop); len(kept) > 0 {
		parent[name] = kept
	} else {
		delete(parent, name)
	}
}
