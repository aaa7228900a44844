package nodes

import (
	"context"
	"time"

	"github.com/hashicorp/terraform-plugin-framework-timeouts/resource/timeouts"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema/stringdefault"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform-provider-farrier/internal/task/kubeadm"
	"terraform-provider-farrier/internal/tf/lifecycle"
	"terraform-provider-farrier/internal/tfcheck"
	"terraform-provider-farrier/internal/tfresource"
)

func (*tokenResource) Metadata(_ context.Context, request resource.MetadataRequest, response *resource.MetadataResponse) {
	response.TypeName = request.ProviderTypeName + "_kubeadm_token"
}

func (*tokenResource) Schema(ctx context.Context, _ resource.SchemaRequest, response *resource.SchemaResponse) {
	response.Schema = schema.Schema{
		MarkdownDescription: "Makes a bootstrap token of your own valid for a while, for cloud-init, which cannot take an ephemeral value. " +
			"It gives the CA hash too, so the join can verify the cluster. Expiry is not drift; destroy revokes the token.",
		Attributes: lifecycle.WithAttributes(map[string]schema.Attribute{
			"token_wo": schema.StringAttribute{
				Required: true, WriteOnly: true, Sensitive: true,
				MarkdownDescription: "The token, as from `kubeadm token generate`. One that another resource or kubeadm has made valid is refused. " +
					"Another id replaces the resource, unless the former token has expired.",
			},
			"token_wo_version": schema.StringAttribute{
				Optional: true, MarkdownDescription: "If set, the token is written when this changes, and not when `token_wo` does.",
			},
			"ttl": schema.StringAttribute{
				Optional: true, Computed: true, Default: stringdefault.StaticString("1h"), Validators: tfcheck.Duration("ttl", time.Second),
				MarkdownDescription: "How long the token is valid after each write; `1h` unless set. Changing this makes the token valid again.",
			},
			"triggers": schema.MapAttribute{
				Optional: true, ElementType: types.StringType,
				MarkdownDescription: "A change makes the token valid again, and keeps `ca_cert_hash` and `endpoint` known.",
			},
			"ca_cert_hash":    tfresource.Result("The value for `--discovery-token-ca-cert-hash`."),
			"endpoint":        tfresource.Result("The API server's `host:port`, as the cluster advertises it."),
			"expires_at":      tfresource.Result("When the token expires or expired, in RFC 3339."),
			"token_id":        tfresource.Result("The part before the dot, which the cluster publishes to everyone."),
			"uid":             tfresource.Result("The uid of the token's Secret."),
			lifecycle.OwnerID: tfresource.Result(lifecycle.OwnerIDDescription),
			"holder_id":       tfresource.Result("An older name of `owner_id`."),
			"revision":        tfresource.Result("Changes with every write of the token."),
			"drift": schema.ListAttribute{
				Computed: true, ElementType: types.StringType,
				MarkdownDescription: "What someone else has changed: paths in the token's Secret, or `token` if it was revoked early.",
			},
		}),
		Blocks: map[string]schema.Block{"timeouts": timeouts.Block(ctx, timeouts.Opts{
			Create: true, CreateDescription: "How long to wait for the control plane; `20m` unless set.",
			Update: true, UpdateDescription: "How long an update waits for the control plane; `20m` unless set.",
			Delete: true, DeleteDescription: "How long revoking may take; `10m` unless set.",
		})},
	}
}

func (*tokenResource) ValidateConfig(ctx context.Context, request resource.ValidateConfigRequest, response *resource.ValidateConfigResponse) {
	config := tfresource.Decode[tokenModel](ctx, request.Config, &response.Diagnostics)
	if response.Diagnostics.HasError() {
		return
	}
	if _, err := kubeadm.ParseToken(config.Token.ValueString()); err != nil && !config.Token.IsUnknown() && !config.Token.IsNull() {
		// With a path, the CLI would print the line, and so a token that is written there.
		response.Diagnostics.AddError("Invalid token_wo", "token_wo is malformed: "+err.Error()+".")
	}
}
