package ephemeral

import (
	"cmp"
	"context"
	"time"

	"github.com/hashicorp/terraform-plugin-framework-timeouts/ephemeral/timeouts"
	"github.com/hashicorp/terraform-plugin-framework-validators/stringvalidator"
	"github.com/hashicorp/terraform-plugin-framework/ephemeral"
	"github.com/hashicorp/terraform-plugin-framework/ephemeral/schema"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/schema/validator"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform-provider-farrier/internal/base/failure"
	"terraform-provider-farrier/internal/task/harvester"
	"terraform-provider-farrier/internal/tf/lifecycle"
	tfschema "terraform-provider-farrier/internal/tf/schema"
)

const harvesterTimeout = 3 * time.Minute

type harvesterKubeconfig struct{ configured }

// NewHarvesterKubeconfig makes farrier_harvester_cloud_provider_kubeconfig.
func NewHarvesterKubeconfig() ephemeral.EphemeralResource {
	return &harvesterKubeconfig{configured{typeName: "farrier_harvester_cloud_provider_kubeconfig"}}
}

type harvesterKubeconfigModel struct {
	CloudCredentialID  types.String   `tfsdk:"cloud_credential_id"`
	HarvesterCluster   types.String   `tfsdk:"harvester_cluster"`
	Namespace          string         `tfsdk:"namespace"`
	ServiceAccountName string         `tfsdk:"service_account_name"`
	ClusterRoleName    types.String   `tfsdk:"cluster_role_name"`
	Server             types.String   `tfsdk:"server"`
	Create             types.Bool     `tfsdk:"create"`
	After              types.Dynamic  `tfsdk:"after"`
	Timeouts           timeouts.Value `tfsdk:"timeouts"`

	Kubeconfig types.String `tfsdk:"kubeconfig"`
	Host       types.String `tfsdk:"host"`
	Token      types.String `tfsdk:"token"`
	CA         types.String `tfsdk:"cluster_ca_certificate"`
}

func (*harvesterKubeconfig) Schema(ctx context.Context, _ ephemeral.SchemaRequest, response *ephemeral.SchemaResponse) {
	response.Schema = schema.Schema{
		MarkdownDescription: "The kubeconfig with which a guest cluster's cloud provider and CSI driver reach Harvester. It has the same bytes on every run.\n\n" +
			"~> **The service account outlives the run, even a plan.** Opening this creates the account, its token and two bindings, " +
			"and nothing removes them, because nodes go on using the token. With `create = false` it only reads. " +
			"`farrier_harvester_cloud_provider` does the same job with a plan that writes nothing, rotation and a destroy.",
		Attributes: map[string]schema.Attribute{
			"cloud_credential_id":  schema.StringAttribute{Optional: true, Validators: []validator.String{stringvalidator.ExactlyOneOf(path.MatchRoot("harvester_cluster")), tfschema.IsCredentialID}, MarkdownDescription: tfschema.CredentialIDDescription},
			"harvester_cluster":    schema.StringAttribute{Optional: true, Validators: tfschema.NotEmpty, MarkdownDescription: tfschema.HarvesterClusterDescription},
			"namespace":            schema.StringAttribute{Required: true, Validators: tfschema.IsNamespace.Validators(), MarkdownDescription: tfschema.HarvesterNamespaceDescription},
			"service_account_name": schema.StringAttribute{Required: true, Validators: tfschema.IsName.Validators(), MarkdownDescription: "The service account. Rancher's dashboard uses the guest cluster's name."},
			"cluster_role_name": schema.StringAttribute{
				Optional: true, Validators: tfschema.NotEmpty,
				MarkdownDescription: "A ClusterRole that must exist. Defaults to `" + harvester.CloudProviderRole + "`, which Harvester binds whatever this says.",
			},
			"server": schema.StringAttribute{Optional: true, Validators: tfschema.IsServer.Validators(), MarkdownDescription: tfschema.HarvesterServerDescription},
			"create": schema.BoolAttribute{Optional: true, MarkdownDescription: "Whether to create what is missing. Defaults to `true`."},
			"after":  afterAttribute(),

			"kubeconfig":             secretResult("The kubeconfig, for the `credential` key of a `farrier_rancher_secret`."),
			"host":                   result("The server in the kubeconfig."),
			"token":                  secretResult("The account's token. It does not expire."),
			"cluster_ca_certificate": result("Harvester's CA, in PEM."),
		},
		Blocks: map[string]schema.Block{
			"timeouts": timeouts.BlockWithOpts(ctx, timeouts.Opts{OpenDescription: "How long opening may take. Defaults to `3m`."}),
		},
	}
}

func (h *harvesterKubeconfig) Open(ctx context.Context, request ephemeral.OpenRequest, response *ephemeral.OpenResponse) {
	var model harvesterKubeconfigModel
	if response.Diagnostics.Append(request.Config.Get(ctx, &model)...); response.Diagnostics.HasError() {
		return
	}
	limited, cancel := openContext(ctx, model.Timeouts, harvesterTimeout, response)
	defer cancel()

	obtained, err := h.obtain(limited, model)
	if failure.Is(err, failure.Unknown) {
		obtained = harvester.Obtained{Credential: harvester.Credential{Server: placeholderURL, Token: placeholder}}
	} else if err != nil {
		reportUnopened(response, "Cannot get the kubeconfig", err)
		return
	}
	harvester.WarnOfUnchecked(response.Diagnostics.AddWarning, "service account "+model.Namespace+"/"+model.ServiceAccountName, obtained.Unchecked)
	text, err := obtained.Kubeconfig()
	if err != nil {
		lifecycle.Report(&response.Diagnostics, "Cannot write the kubeconfig", err)
		return
	}
	model.Kubeconfig, model.Host = types.StringValue(text), types.StringValue(obtained.Server)
	model.Token, model.CA = types.StringValue(obtained.Token), types.StringValue(obtained.CA)
	response.Diagnostics.Append(response.Result.Set(ctx, &model)...)
}

func (h *harvesterKubeconfig) obtain(ctx context.Context, model harvesterKubeconfigModel) (harvester.Obtained, error) {
	on, err := h.run.Clusters.Resolve(ctx, cmp.Or(model.HarvesterCluster.ValueString(), model.CloudCredentialID.ValueString()), "")
	if err != nil {
		return harvester.Obtained{}, err
	}
	request := harvester.Request{
		Account: harvester.Account{Namespace: model.Namespace, Name: model.ServiceAccountName},
		Role:    model.ClusterRoleName.ValueString(), Server: model.Server.ValueString(),
	}
	if model.Create.Equal(types.BoolValue(false)) {
		return harvester.On(on).Lookup(ctx, request)
	}
	return harvester.On(on).Obtain(ctx, request)
}
