package ranchercluster

import (
	"cmp"

	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/hashicorp/terraform-plugin-go/tftypes"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"terraform-provider-farrier/internal/client/kube"
	"terraform-provider-farrier/internal/task/provisioning"
	"terraform-provider-farrier/internal/task/ranchersecret"
	"terraform-provider-farrier/internal/tf/list"
	"terraform-provider-farrier/internal/tf/server"
)

const fleetNamespace = "fleet_namespace"

// IdentityAttributes implements server.Identified.
func (resource) IdentityAttributes() []*tfprotov6.ResourceIdentitySchemaAttribute {
	return []*tfprotov6.ResourceIdentitySchemaAttribute{
		{Name: fleetNamespace, Type: tftypes.String, OptionalForImport: true, Description: "Defaults to `fleet-default`."},
		{Name: "name", Type: tftypes.String, RequiredForImport: true, Description: "The cluster's name."},
		{Name: rancherCluster, Type: tftypes.String, OptionalForImport: true, Description: "Rancher's own cluster. Defaults to `local`."},
	}
}

func identityOf(local string, ref kube.Ref) map[string]string {
	return map[string]string{rancherCluster: local, fleetNamespace: ref.Namespace, "name": ref.Name}
}

// List is the list resource farrier_rancher_cluster_v2.
func List() server.List {
	return list.Objects{
		Arguments: func() *tfprotov6.Schema {
			return list.Schema("It also leaves out the clusters that Rancher has not provisioned, such as `local` and imported ones.",
				server.Optional(rancherCluster, tftypes.String, "Rancher's own cluster. Defaults to `local`."),
				server.Optional(fleetNamespace, tftypes.String, "Defaults to `fleet-default`."))
		},
		Locate: func(config *server.Values) (string, kube.Query) {
			ref := provisioning.Ref(cmp.Or(config.String(fleetNamespace), ranchersecret.DefaultNamespace), "")
			selection := kube.Query{APIVersion: ref.APIVersion, Kind: ref.Kind, Namespace: ref.Namespace}
			return cmp.Or(config.String(rancherCluster), ranchersecret.DefaultCluster), selection
		},
		Wants: func(live *unstructured.Unstructured) bool {
			config, _, _ := unstructured.NestedFieldNoCopy(live.Object, "spec", "rkeConfig")
			return config != nil
		},
		Identify: identityOf,
	}
}
