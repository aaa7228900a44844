package manifest

import (
	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"terraform-provider-farrier/internal/client/kube"
	"terraform-provider-farrier/internal/task/query"
	"terraform-provider-farrier/internal/tf/lifecycle"
	"terraform-provider-farrier/internal/tf/list"
	"terraform-provider-farrier/internal/tf/lookup"
	"terraform-provider-farrier/internal/tf/server"
)

// List is the list resource farrier_manifest.
func List() server.List {
	return list.Objects{
		Arguments: func() *tfprotov6.Schema {
			return list.Schema("", append(lookup.KindAttributes(), list.NamespaceAttribute())...)
		},
		Locate: func(config *server.Values) (string, kube.Query) {
			selection := kube.Query{APIVersion: config.String("api_version"), Kind: config.String("kind"), Namespace: config.String("namespace")}
			return config.String(lifecycle.Cluster), selection
		},
		Wants:    func(live *unstructured.Unstructured) bool { return !query.IsDefaultAccount(live) },
		Identify: lifecycle.IdentityOf,
	}
}
