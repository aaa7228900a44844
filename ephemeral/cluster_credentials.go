package ephemeral

import (
	"context"
	"fmt"
	"time"

	"github.com/hashicorp/terraform-plugin-framework-timeouts/ephemeral/timeouts"
	"github.com/hashicorp/terraform-plugin-framework-validators/listvalidator"
	"github.com/hashicorp/terraform-plugin-framework-validators/objectvalidator"
	"github.com/hashicorp/terraform-plugin-framework/ephemeral"
	"github.com/hashicorp/terraform-plugin-framework/ephemeral/schema"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/schema/validator"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform-provider-farrier/internal/base/retry"
	"terraform-provider-farrier/internal/task/access"
	"terraform-provider-farrier/internal/tf/lifecycle"
	tfschema "terraform-provider-farrier/internal/tf/schema"
)

// A new cluster's first node takes minutes to pull its images.
const readyTimeout = 20 * time.Minute

type clusterCredentials struct{ leased }

// NewClusterCredentials makes farrier_cluster_credentials.
func NewClusterCredentials() ephemeral.EphemeralResource {
	return &clusterCredentials{leased{configured{typeName: "farrier_cluster_credentials"}}}
}

type clusterCredentialsModel struct {
	Cluster        string               `tfsdk:"cluster"`
	TTL            types.String         `tfsdk:"ttl"`
	WaitForReady   types.Bool           `tfsdk:"wait_for_ready"`
	After          types.Dynamic        `tfsdk:"after"`
	ServiceAccount *serviceAccountModel `tfsdk:"service_account"`
	Timeouts       timeouts.Value       `tfsdk:"timeouts"`

	Kubeconfig types.String `tfsdk:"kubeconfig"`
	Host       types.String `tfsdk:"host"`
	Token      types.String `tfsdk:"token"`
	CA         types.String `tfsdk:"cluster_ca_certificate"`
	Insecure   types.Bool   `tfsdk:"insecure"`
	ExpiresAt  types.String `tfsdk:"expires_at"`
}

type serviceAccountModel struct {
	Namespace string       `tfsdk:"namespace"`
	Name      string       `tfsdk:"name"`
	Audiences []string     `tfsdk:"audiences"`
	Server    types.String `tfsdk:"server"`
}

func (*clusterCredentials) Schema(ctx context.Context, _ ephemeral.SchemaRequest, response *ephemeral.SchemaResponse) {
	response.Schema = schema.Schema{
		MarkdownDescription: "Short-lived credentials for one cluster, for the kubernetes and helm providers and for provisioners. " +
			"On a Rancher cluster they are a token for that cluster alone, which is revoked when the run ends. " +
			"With `service_account` they are that account's token, on any cluster, which ends with its `ttl`.",
		Attributes: map[string]schema.Attribute{
			"cluster": schema.StringAttribute{Required: true, Validators: tfschema.NotEmpty, MarkdownDescription: lifecycle.ClusterDescription + " A declared cluster needs `service_account`."},
			"ttl":     ttlAttribute(tokenTTL),
			"wait_for_ready": schema.BoolAttribute{
				Optional:            true,
				MarkdownDescription: "Wait until the cluster's API server answers. Pass `terraform.applying`, so that a plan does not wait. Defaults to `false`.",
			},
			"after": afterAttribute(),

			"kubeconfig":             secretResult("A kubeconfig that holds the other results."),
			"host":                   result("The API server's URL. For a Rancher cluster, that of Rancher's proxy."),
			"token":                  secretResult("The bearer token."),
			"cluster_ca_certificate": result("The CA of `host`, in PEM. Empty where the system's certificates apply."),
			"insecure":               schema.BoolAttribute{Computed: true, MarkdownDescription: insecureResult},
			"expires_at":             result(expiryResult),
		},
		Blocks: map[string]schema.Block{
			"service_account": schema.SingleNestedBlock{
				MarkdownDescription: "Make a token of this service account, with a TokenRequest. `ttl` must be `10m` or more.",
				// The framework would demand a Required attribute even where the block is absent.
				Validators: []validator.Object{objectvalidator.AlsoRequires(path.MatchRelative().AtName("namespace"), path.MatchRelative().AtName("name"))},
				Attributes: map[string]schema.Attribute{
					"namespace": schema.StringAttribute{Optional: true, Validators: tfschema.NotEmpty, MarkdownDescription: "The account's namespace. Required."},
					"name":      schema.StringAttribute{Optional: true, Validators: tfschema.NotEmpty, MarkdownDescription: "The account's name. Required."},
					"audiences": schema.ListAttribute{
						Optional: true, ElementType: types.StringType, Validators: []validator.List{listvalidator.NoNullValues()},
						MarkdownDescription: "Whom the token is for. Defaults to the API server.",
					},
					"server": schema.StringAttribute{
						Optional: true, Validators: tfschema.IsServer.Validators(),
						MarkdownDescription: "The API server's own URL, to give as `host`. Rancher's proxy takes an account's token only " +
							"where JWT Authentication is on, and an `ssh` tunnel serves only Farrier.",
					},
				},
			},
			"timeouts": timeouts.BlockWithOpts(ctx, timeouts.Opts{OpenDescription: "How long `wait_for_ready` waits. Defaults to `20m`."}),
		},
	}
}

func (*clusterCredentials) ValidateConfig(ctx context.Context, request ephemeral.ValidateConfigRequest, response *ephemeral.ValidateConfigResponse) {
	var ttl types.String
	var account types.Object
	response.Diagnostics.Append(request.Config.GetAttribute(ctx, path.Root("ttl"), &ttl)...)
	response.Diagnostics.Append(request.Config.GetAttribute(ctx, path.Root("service_account"), &account)...)
	if err := access.CheckAccountTTL(ttlOf(ttl)); err != nil && !account.IsNull() && !account.IsUnknown() {
		response.Diagnostics.AddAttributeError(path.Root("ttl"), "Invalid value", fmt.Sprintf("%v.", err))
	}
}

func (c *clusterCredentials) Open(ctx context.Context, request ephemeral.OpenRequest, response *ephemeral.OpenResponse) {
	var model clusterCredentialsModel
	if response.Diagnostics.Append(request.Config.Get(ctx, &model)...); response.Diagnostics.HasError() {
		return
	}
	wanted := access.Request{Cluster: model.Cluster, TTL: ttlOf(model.TTL), Wait: model.WaitForReady.ValueBool(), Purpose: "farrier_cluster_credentials"}
	if account := model.ServiceAccount; account != nil {
		wanted.Account = &access.Account{Namespace: account.Namespace, Name: account.Name, Audiences: account.Audiences, Server: account.Server.ValueString()}
	}
	limited, cancel := openContext(ctx, model.Timeouts, readyTimeout, response)
	defer cancel()
	if !wanted.Wait {
		limited = retry.WithBudget(limited, retry.DefaultBudget)
	}

	credentials, err := access.ToCluster(limited, c.run, wanted)
	if !acceptCredentials(ctx, response, &credentials, err) {
		return
	}
	text, err := credentials.Text()
	if err != nil {
		lifecycle.Report(&response.Diagnostics, "Cannot write the kubeconfig", err)
		return
	}
	model.Kubeconfig, model.Host, model.Token = types.StringValue(text), types.StringValue(credentials.Server), types.StringValue(credentials.Token)
	model.CA, model.Insecure, model.ExpiresAt = types.StringValue(credentials.CA), types.BoolValue(credentials.Insecure), timestamp(credentials.ExpiresAt)
	response.Diagnostics.Append(response.Result.Set(ctx, &model)...)
}
