package secrets

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema/booldefault"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform-provider-farrier/internal/task/ranchersecret"
	"terraform-provider-farrier/internal/tf/lifecycle"
	"terraform-provider-farrier/internal/tfcheck"
	"terraform-provider-farrier/internal/tfharvester"
	"terraform-provider-farrier/internal/tfresource"
)

func (*cloudProvider) Metadata(_ context.Context, request resource.MetadataRequest, response *resource.MetadataResponse) {
	response.TypeName = request.ProviderTypeName + "_harvester_cloud_provider"
}

func (*cloudProvider) Schema(ctx context.Context, _ resource.SchemaRequest, response *resource.SchemaResponse) {
	response.Schema = schema.Schema{
		MarkdownDescription: "All that a guest cluster's cloud provider needs: a service account and its bindings on Harvester, its kubeconfig in a " +
			"Secret on Rancher, and the values for `rancher2_cluster_v2`. The token never reaches state, and a plan shows when it is dead.\n\n" +
			"~> A new kubeconfig restarts RKE2 on every node of the guest cluster. The plan warns of each apply that may deliver one.",
		Attributes: map[string]schema.Attribute{
			"cloud_credential_id": schema.StringAttribute{Optional: true, Validators: tfharvester.CredentialID, MarkdownDescription: tfharvester.CredentialIDDescription},
			"harvester_cluster":   schema.StringAttribute{Optional: true, Validators: tfcheck.NotEmpty, MarkdownDescription: tfharvester.ClusterDescription},
			"namespace":           schema.StringAttribute{Required: true, Validators: tfcheck.Namespace, MarkdownDescription: tfharvester.NamespaceDescription},
			"guest_cluster_name":  schema.StringAttribute{Required: true, Validators: tfcheck.Namespace, MarkdownDescription: "The `name` of the `rancher2_cluster_v2`."},
			"service_account_name": schema.StringAttribute{
				Optional: true, Computed: true, Validators: tfcheck.Name,
				MarkdownDescription: "The service account. One that exists already is used, and outlives a destroy. Defaults to `guest_cluster_name`.",
			},
			"server":           schema.StringAttribute{Optional: true, Validators: tfcheck.Server, MarkdownDescription: tfharvester.ServerDescription},
			"rancher_cluster":  defaulted(ranchersecret.DefaultCluster, "Rancher's own cluster. "+lifecycle.Description, tfcheck.NotEmpty),
			"secret_namespace": defaulted(ranchersecret.DefaultNamespace, "The guest cluster's `fleet_namespace`. Rancher notices new content only there.", tfcheck.Namespace),
			"secret_name": schema.StringAttribute{
				Optional: true, Computed: true, Validators: tfcheck.Name,
				MarkdownDescription: "The Secret that holds the kubeconfig. Defaults to `guest_cluster_name` followed by `" + secretSuffix + "`.",
			},
			"chart_cluster_name": schema.StringAttribute{
				Optional: true, Validators: tfcheck.NotEmpty,
				MarkdownDescription: "The cluster name in `chart_values`. Harvester's load balancers are named after it, so a change gives every LoadBalancer " +
					"Service a new address. Defaults to the name that an existing guest cluster runs under, and for a new one to `guest_cluster_name`.",
			},
			"rotate_when_changed": schema.MapAttribute{Optional: true, ElementType: types.StringType, MarkdownDescription: "Any values. A change issues a new token."},
			"keep_previous_token": schema.BoolAttribute{
				Optional: true, Computed: true, Default: booldefault.StaticBool(true),
				MarkdownDescription: "Keeps the token from before a rotation valid, for pods that have not restarted yet, until this is turned off " +
					"or the next rotation. Defaults to `true`.",
			},

			lifecycle.OwnerID:         tfresource.Result(lifecycle.OwnerIDDescription),
			"cloud_provider_config":   tfresource.Result("The reference to the Secret, `secret://NAMESPACE:NAME`."),
			"machine_selector_config": tfresource.Result("YAML for `config` in the cluster's `machine_selector_config`."),
			"chart_values":            tfresource.Result("YAML for the cluster's `chart_values`."),
			"secret_uid":              tfresource.Result("The uid of the Secret."),
			"revision":                tfresource.Result("Changes when the kubeconfig's bytes do, and only then."),
			"previous_token_active":   schema.BoolAttribute{Computed: true, MarkdownDescription: "Whether the token from before the last rotation is being kept valid."},
			"drift": schema.ListAttribute{
				Computed: true, ElementType: types.StringType,
				MarkdownDescription: "What is wrong, such as `service_account`, `token`, `role_binding`, `server` or `secret.data.credential`. Empty after an apply.",
			},
			"resolved_harvester_cluster": tfresource.Result("How Harvester's name resolved: `declared:NAME` or `rancher:ID`."),
			"resolved_rancher_cluster":   tfresource.Result("How `rancher_cluster` resolved."),
		},
		Blocks: timeoutsBlock(ctx),
	}
}
