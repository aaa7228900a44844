package provider

import (
	"context"
	"maps"

	"github.com/hashicorp/terraform-plugin-framework/datasource"
	"github.com/hashicorp/terraform-plugin-framework/function"
	"github.com/hashicorp/terraform-plugin-framework/resource"

	"terraform-provider-farrier/datasources"
	"terraform-provider-farrier/ephemeral"
	"terraform-provider-farrier/functions"
	"terraform-provider-farrier/internal/tf/server"
	"terraform-provider-farrier/resources/harvester"
	"terraform-provider-farrier/resources/kubeadmtoken"
	"terraform-provider-farrier/resources/manifest"
	"terraform-provider-farrier/resources/node"
	"terraform-provider-farrier/resources/partial"
	"terraform-provider-farrier/resources/patch"
	"terraform-provider-farrier/resources/ranchersecret"
	"terraform-provider-farrier/resources/request"
	"terraform-provider-farrier/resources/typed"
)

// The framework serves only the provider block and the functions.

func (*Provider) Resources(context.Context) []func() resource.Resource { return nil }

func (*Provider) DataSources(context.Context) []func() datasource.DataSource { return nil }

func (*Provider) Functions(context.Context) []func() function.Function {
	return []func() function.Function{
		functions.NewManifestDecode,
		functions.NewManifestDecodeMulti,
		functions.NewManifestEncode,
	}
}

func rawTypes() server.Types {
	types := server.Types{
		Resources: map[string]server.Resource{
			"farrier_manifest":                 manifest.New(),
			"farrier_patch":                    patch.New(),
			"farrier_harvester_cloud_provider": harvester.New(),
			"farrier_kubeadm_token":            kubeadmtoken.New(),
			"farrier_node":                     node.New(),
			"farrier_rancher_secret":           ranchersecret.New(),
		},
		DataSources: datasources.All(),
		Ephemerals:  ephemeral.All(),
	}
	maps.Copy(types.Resources, typed.Resources())
	maps.Copy(types.Resources, partial.Resources())
	maps.Copy(types.Resources, request.Resources())
	return types
}
