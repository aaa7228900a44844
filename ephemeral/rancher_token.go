package ephemeral

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework/ephemeral"
	"github.com/hashicorp/terraform-plugin-framework/ephemeral/schema"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform-provider-farrier/internal/task/access"
	tfschema "terraform-provider-farrier/internal/tf/schema"
)

type rancherToken struct{ leased }

// NewRancherToken makes farrier_rancher_token.
func NewRancherToken() ephemeral.EphemeralResource {
	return &rancherToken{leased{configured{typeName: "farrier_rancher_token"}}}
}

type rancherTokenModel struct {
	Cluster types.String  `tfsdk:"cluster"`
	TTL     types.String  `tfsdk:"ttl"`
	After   types.Dynamic `tfsdk:"after"`

	APIURL    types.String `tfsdk:"api_url"`
	TokenKey  types.String `tfsdk:"token_key"`
	CACerts   types.String `tfsdk:"ca_certs"`
	Insecure  types.Bool   `tfsdk:"insecure"`
	ExpiresAt types.String `tfsdk:"expires_at"`
}

func (*rancherToken) Schema(_ context.Context, _ ephemeral.SchemaRequest, response *ephemeral.SchemaResponse) {
	response.Schema = schema.Schema{
		MarkdownDescription: "A short-lived API token of the provider's Rancher user, for the rancher2 provider. It is revoked when the run ends.",
		Attributes: map[string]schema.Attribute{
			"cluster": schema.StringAttribute{
				Optional: true,
				// An empty name must not quietly give a token for everything.
				Validators: tfschema.NotEmpty,
				MarkdownDescription: "A Rancher cluster's name or id. The token is then good only under `/k8s/clusters/ID` and `/v3/clusters/ID`, " +
					"which is not enough for the rancher2 provider.",
			},
			"ttl":   ttlAttribute(tokenTTL),
			"after": afterAttribute(),

			"api_url":    result("Rancher's URL."),
			"token_key":  secretResult("The token."),
			"ca_certs":   result("The CA of `api_url`, in PEM. Empty where the system's certificates apply."),
			"insecure":   schema.BoolAttribute{Computed: true, MarkdownDescription: insecureResult},
			"expires_at": result(expiryResult),
		},
	}
}

func (r *rancherToken) Open(ctx context.Context, request ephemeral.OpenRequest, response *ephemeral.OpenResponse) {
	var model rancherTokenModel
	if response.Diagnostics.Append(request.Config.Get(ctx, &model)...); response.Diagnostics.HasError() {
		return
	}
	credentials, err := access.ToRancher(ctx, r.run, access.Request{Cluster: model.Cluster.ValueString(), TTL: ttlOf(model.TTL), Purpose: "farrier_rancher_token"})
	if !acceptCredentials(ctx, response, &credentials, err) {
		return
	}
	model.APIURL, model.TokenKey = types.StringValue(credentials.Server), types.StringValue(credentials.Token)
	model.CACerts, model.Insecure, model.ExpiresAt = types.StringValue(credentials.CA), types.BoolValue(credentials.Insecure), timestamp(credentials.ExpiresAt)
	response.Diagnostics.Append(response.Result.Set(ctx, &model)...)
}
