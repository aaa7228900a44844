package provider

import (
	"maps"

	"terraform-provider-farrier/datasources"
	"terraform-provider-farrier/ephemeral"
	"terraform-provider-farrier/functions"
	"terraform-provider-farrier/internal/tf/server"
	"terraform-provider-farrier/resources/absent"
	"terraform-provider-farrier/resources/bundle"
	"terraform-provider-farrier/resources/cloudcredential"
	"terraform-provider-farrier/resources/harvester"
	"terraform-provider-farrier/resources/kubeadmtoken"
	"terraform-provider-farrier/resources/machineconfig"
	"terraform-provider-farrier/resources/manifest"
	"terraform-provider-farrier/resources/node"
	"terraform-provider-farrier/resources/partial"
	"terraform-provider-farrier/resources/patch"
	"terraform-provider-farrier/resources/ranchercluster"
	"terraform-provider-farrier/resources/ranchersecret"
	"terraform-provider-farrier/resources/request"
	"terraform-provider-farrier/resources/restart"
	"terraform-provider-farrier/resources/typed"
)

func (p *Provider) types() server.Types {
	types := server.Types{
		Provider: p,
		Resources: map[string]server.Resource{
			"farrier_rancher_cluster_v2":        ranchercluster.New(),
			"farrier_bundle":                    bundle.New(),
			"farrier_manifest":                  manifest.New(),
			"farrier_patch":                     patch.New(),
			"farrier_harvester_cloud_provider":  harvester.New(),
			"farrier_kubeadm_token":             kubeadmtoken.New(),
			"farrier_absent":                    absent.New(),
			"farrier_restart":                   restart.New(),
			"farrier_node":                      node.New(),
			"farrier_rancher_secret":            ranchersecret.New(),
			"farrier_rancher_cloud_credential":  cloudcredential.New(),
			"farrier_rancher_machine_config_v2": machineconfig.New(),
		},
		DataSources: datasources.All(),
		Ephemerals:  ephemeral.All(),
		Actions:     map[string]server.Action{"farrier_restart": restart.Action{}},
		Lists:       map[string]server.List{"farrier_manifest": manifest.List(), "farrier_rancher_cluster_v2": ranchercluster.List()},
		Functions:   functions.All(),
	}
	maps.Copy(types.Resources, typed.Resources())
	maps.Copy(types.Resources, partial.Resources())
	maps.Copy(types.Resources, request.Resources())
	maps.Copy(types.Lists, typed.Lists())
	return types
}
