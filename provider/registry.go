package provider

import (
	"context"
	"maps"

	"github.com/hashicorp/terraform-plugin-framework/datasource"
	"github.com/hashicorp/terraform-plugin-framework/ephemeral"
	"github.com/hashicorp/terraform-plugin-framework/function"
	"github.com/hashicorp/terraform-plugin-framework/resource"

	"terraform-provider-farrier/datasources"
	credentials "terraform-provider-farrier/ephemeral"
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

// Resources lists none for the framework: all of them share one lifecycle, on the raw server.
func (*Provider) Resources(context.Context) []func() resource.Resource { return nil }

// DataSources lists the framework's data sources.
func (*Provider) DataSources(context.Context) []func() datasource.DataSource {
	return []func() datasource.DataSource{
		datasources.NewClusters,
	}
}

// EphemeralResources lists the framework's ephemeral resources.
func (*Provider) EphemeralResources(context.Context) []func() ephemeral.EphemeralResource {
	return []func() ephemeral.EphemeralResource{
		credentials.NewKubeadmJoin,
		credentials.NewClusterCredentials,
		credentials.NewClusterRegistration,
		credentials.NewHarvesterKubeconfig,
		credentials.NewRancherToken,
	}
}

// Functions lists the functions.
func (*Provider) Functions(context.Context) []func() function.Function {
	return []func() function.Function{
		functions.NewManifestDecode,
		functions.NewManifestDecodeMulti,
		functions.NewManifestEncode,
	}
}

// rawTypes lists the types of the raw server.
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

		DataSources: map[string]server.DataSource{
			"farrier_resource":  datasources.Resource{},
			"farrier_resources": datasources.Resources{},
		},

		Ephemerals: map[string]server.Ephemeral{
			"farrier_resource": credentials.Resource{},

			"farrier_certificate_signing_request_v1": credentials.SigningRequest{},
			"farrier_token_request_v1":               credentials.TokenRequest{},
		},
	}
	maps.Copy(types.Resources, typed.Resources())
	maps.Copy(types.Resources, partial.Resources())
	maps.Copy(types.Resources, request.Resources())
	maps.Copy(types.DataSources, datasources.Typed())
	return types
}
