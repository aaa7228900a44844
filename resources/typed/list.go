package typed

import (
	"sync"

	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/hashicorp/terraform-plugin-go/tftypes"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"terraform-provider-farrier/internal/client/kube"
	"terraform-provider-farrier/internal/task/query"
	"terraform-provider-farrier/internal/tf/lifecycle"
	"terraform-provider-farrier/internal/tf/list"
	"terraform-provider-farrier/internal/tf/server"
	"terraform-provider-farrier/internal/typed/kinds"
)

// All kinds share two schemas, which every CLI is sent at its start, whether or not it has lists.
var (
	clusterScopedList = sync.OnceValue(func() *tfprotov6.Schema { return list.Schema("", listedCluster()) })
	namespacedList    = sync.OnceValue(func() *tfprotov6.Schema { return list.Schema("", listedCluster(), list.NamespaceAttribute()) })
)

func listedCluster() *tfprotov6.SchemaAttribute {
	return server.Required(lifecycle.Cluster, tftypes.String, "As for the resource.")
}

// Lists returns a list resource for each of Resources.
func Lists() map[string]server.List {
	all := map[string]server.List{}
	for _, kind := range kinds.All() {
		for _, name := range kind.Names {
			all[prefix+name] = listOf(kind)
		}
	}
	return all
}

func listOf(kind *kinds.Kind) list.Objects {
	objects := list.Objects{Arguments: namespacedList, Identify: lifecycle.IdentityOf}
	if kind.ClusterScoped {
		objects.Arguments = clusterScopedList
	}
	objects.Locate = func(config *server.Values) (string, kube.Query) {
		selection := kube.Query{APIVersion: kind.APIVersion, Kind: kind.Kind}
		if !kind.ClusterScoped {
			selection.Namespace = config.String("namespace")
		}
		return config.String(lifecycle.Cluster), selection
	}
	objects.Wants = func(live *unstructured.Unstructured) bool { return query.IsDefaultAccount(live) == kind.HasFixedName() }
	return objects
}
