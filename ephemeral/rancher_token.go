package ephemeral

import (
	"context"

	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"terraform-provider-farrier/internal/task/access"
	"terraform-provider-farrier/internal/tf/lifecycle"
	tfschema "terraform-provider-farrier/internal/tf/schema"
	"terraform-provider-farrier/internal/tf/server"
)

type rancherToken struct{}

func (rancherToken) Schema() *tfprotov6.Schema {
	return server.Schema("A short-lived API token of the provider's Rancher user, for the rancher2 provider. It is revoked when the run ends.",
		[]*tfprotov6.SchemaAttribute{
			server.Optional(lifecycle.Cluster, tftypes.String, "A Rancher cluster's name or id. The token is then good only under `/k8s/clusters/ID` and `/v3/clusters/ID`, "+
				"which is not enough for the rancher2 provider."),
			tokenTTL, after,

			result("api_url", "Rancher's URL."),
			secretResult("token_key", "The token."),
			result("ca_certs", "The CA of `api_url`, in PEM. Empty where the system's certificates apply."),
			insecure, expiresAt,
		})
}

func (rancherToken) Validate(_ context.Context, call *server.Call) {
	// An empty name must not quietly give a token for everything.
	tfschema.ValidateNotEmpty(call, lifecycle.Cluster)
	isTTL.Validate(call, "ttl")
}

func (rancherToken) Open(ctx context.Context, call *server.Call) {
	wanted := access.Request{Cluster: call.Config.String(lifecycle.Cluster), TTL: ttlOf(call.Config), Purpose: "farrier_rancher_token"}
	credentials, err := access.ToRancher(ctx, call.Run, wanted)
	if acceptCredentials(call, &credentials, err) {
		call.State.SetStrings(map[string]string{"api_url": credentials.Server, "token_key": credentials.Token, "ca_certs": credentials.CA})
	}
}
