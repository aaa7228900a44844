package ephemeral

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/hashicorp/terraform-plugin-framework-timeouts/ephemeral/timeouts"
	"github.com/hashicorp/terraform-plugin-framework/ephemeral"
	"github.com/hashicorp/terraform-plugin-framework/ephemeral/schema"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform-provider-farrier/internal/base/failure"
	"terraform-provider-farrier/internal/base/retry"
	"terraform-provider-farrier/internal/task/kubeadm"
	"terraform-provider-farrier/internal/tf/lifecycle"
)

// Open cannot tell a plan from an apply, so its wait for a control plane that is booting has to suit both.
const joinTimeout = 2 * time.Minute

// NewKubeadmJoin makes farrier_kubeadm_join.
func NewKubeadmJoin() ephemeral.EphemeralResource {
	return &kubeadmJoin{leased{configured{typeName: "farrier_kubeadm_join"}}}
}

type kubeadmJoin struct{ leased }

type kubeadmJoinModel struct {
	Cluster    types.String   `tfsdk:"cluster"`
	TTL        types.String   `tfsdk:"ttl"`
	After      types.Dynamic  `tfsdk:"after"`
	Timeouts   timeouts.Value `tfsdk:"timeouts"`
	Command    types.String   `tfsdk:"command"`
	Token      types.String   `tfsdk:"token"`
	CACertHash types.String   `tfsdk:"ca_cert_hash"`
	Endpoint   types.String   `tfsdk:"endpoint"`
	ExpiresAt  types.String   `tfsdk:"expires_at"`
}

func (*kubeadmJoin) Schema(ctx context.Context, _ ephemeral.SchemaRequest, response *ephemeral.SchemaResponse) {
	response.Schema = schema.Schema{
		MarkdownDescription: "A `kubeadm join` command for a provisioner, with the CA pinned and a fresh token. " +
			"The token is revoked when the run ends, also if it fails or is interrupted.",
		Attributes: map[string]schema.Attribute{
			lifecycle.Cluster: schema.StringAttribute{Required: true, MarkdownDescription: lifecycle.ClusterDescription},
			"ttl":             ttlAttribute("How long the token lasts at most; `1h` unless set."),
			"after":           afterAttribute(),
			"command":         secretResult("The whole command that joins a worker, without `sudo`."),
			"token":           secretResult("The bootstrap token."),
			"ca_cert_hash":    result("The value for `--discovery-token-ca-cert-hash`."),
			"endpoint":        result("The API server's `host:port`, as the cluster advertises it."),
			"expires_at":      result("When the token expires, in RFC 3339."),
		},
		Blocks: map[string]schema.Block{"timeouts": timeouts.BlockWithOpts(ctx, timeouts.Opts{
			OpenDescription: "How long to wait for a control plane that is starting; `2m` unless set, or a few seconds where `when_unreachable` lets the run go on.",
		})},
	}
}

func (j *kubeadmJoin) Open(ctx context.Context, request ephemeral.OpenRequest, response *ephemeral.OpenResponse) {
	var model kubeadmJoinModel
	response.Diagnostics.Append(request.Config.Get(ctx, &model)...)
	given, diagnostics := model.Timeouts.Open(ctx, 0)
	if response.Diagnostics.Append(diagnostics...); response.Diagnostics.HasError() {
		return
	}
	// With more than the default retry budget, a cluster that is starting is waited for, and a dead one still fails soon.
	limit, budget := cmp.Or(given, joinTimeout), 2*retry.DefaultBudget
	skips := j.run.Clusters.Policy(model.Cluster.ValueString(), "").Skips()
	if skips {
		budget = retry.DefaultBudget
	}
	ctx, cancel := context.WithTimeoutCause(retry.WithBudget(ctx, cmp.Or(given, budget)), limit,
		fmt.Errorf("timed out after %s; timeouts.open allows more", limit))
	defer cancel()

	var invitation kubeadm.Join
	on, err := j.run.Clusters.Resolve(ctx, model.Cluster.ValueString(), "")
	if err == nil {
		invitation, err = kubeadm.PrepareJoin(ctx, on.Client, ttlOf(model.TTL), &j.run.Leases)
	}
	switch {
	case err == nil:
		keepLease(ctx, response, invitation.Lease)
		model.set(invitation.JoinCommand(invitation.Token), invitation.Token.Text(), invitation.Discovery, invitation.Expires)
	case failure.Down(err) && skips:
		response.Diagnostics.AddWarning("No join token",
			fmt.Sprintf("%v.\n\nAs when_unreachable says, the run goes on, with a join command that fails.", err))
		fallthrough
	case failure.Is(err, failure.Unknown):
		model.set(placeholderCommand, placeholder, kubeadm.Discovery{Endpoint: placeholder + ".invalid:443", CACertHashes: []string{placeholder}}, time.Now())
	default:
		lifecycle.Report(&response.Diagnostics, "Cannot make a join token", err)
		return
	}
	response.Diagnostics.Append(response.Result.Set(ctx, model)...)
}

func (m *kubeadmJoinModel) set(command, token string, discovery kubeadm.Discovery, expires time.Time) {
	m.Command, m.Token, m.ExpiresAt = types.StringValue(command), types.StringValue(token), timestamp(expires)
	m.Endpoint, m.CACertHash = types.StringValue(discovery.Endpoint), types.StringValue(discovery.CACertHashes[0])
}
