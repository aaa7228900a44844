package ephemeral

import (
	"context"
	"sync"

	"github.com/hashicorp/terraform-plugin-go/tfprotov6"

	"terraform-provider-farrier/internal/client/cluster"
	"terraform-provider-farrier/internal/task/csr"
	"terraform-provider-farrier/internal/tf/lifecycle"
	tfschema "terraform-provider-farrier/internal/tf/schema"
	"terraform-provider-farrier/internal/tf/server"
	"terraform-provider-farrier/internal/typed/kinds"
	"terraform-provider-farrier/internal/typed/schema"
)

type signingRequest struct{}

var signingTree = sync.OnceValue(func() *schema.Field {
	// Open applies the default of auto_approve. As a Default it would make the argument computed.
	approve := &schema.Field{
		Name: kinds.AutoApprove, Type: schema.Bool,
		Description: kinds.SigningRequest().Child(kinds.AutoApprove).Description + " Defaults to `true`.",
	}
	return ephemeralTree(kinds.SigningRequest()).
		With("", schema.Without(kinds.AutoApprove), schema.Adding(approve)).
		With("metadata", schema.Described("The request. Required.")).
		With("spec", schema.Described("What to sign. Required.")).
		With("spec.signer_name", schema.Required, schema.Described("The signer, such as `kubernetes.io/kube-apiserver-client`.")).
		With("spec.usages", schema.List)
})

func (signingRequest) Schema() *tfprotov6.Schema {
	s := requestSchema("Has the cluster sign a certificate, and stores nothing. The CertificateSigningRequest is deleted as soon as it is answered.", signingTree())
	s.Block.BlockTypes = append(s.Block.BlockTypes, tfschema.Timeouts("create"))
	return s
}

func (signingRequest) Validate(_ context.Context, call *server.Call) {
	tfschema.ValidateTimeouts(call)
	requireBlocks(call, signingTree())
}

func (signingRequest) Open(ctx context.Context, call *server.Call) {
	config := call.Config
	arguments := tfschema.Read(call, signingTree(), config)
	approve := arguments[kinds.AutoApprove] != false

	timeout := tfschema.Timeout(config, "create")
	timeout.Default = csr.DefaultTimeout
	ctx, cancel := timeout.Start(ctx)
	defer cancel()
	lifecycle.Visit(ctx, call, func(ctx context.Context, on *cluster.Cluster) error {
		content, _, err := signingTree().Encode(schema.Change{Planned: arguments})
		if err != nil {
			return err
		}
		signed, err := csr.Sign(ctx, on.Client, content, approve)
		if signed.LeftBehind != nil {
			call.Diagnostics.AddWarning("Signing request left behind", signed.LeftBehind.Error())
		}
		if err == nil {
			call.State.SetString("certificate", kinds.Certificate(signed.Object.Object))
		}
		return err
	}, func() { call.State.SetString("certificate", placeholder) })
}
