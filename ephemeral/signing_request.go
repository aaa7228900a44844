package ephemeral

import (
	"context"
	"encoding/base64"

	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"terraform-provider-farrier/internal/client/cluster"
	"terraform-provider-farrier/internal/task/csr"
	"terraform-provider-farrier/internal/tf/lifecycle"
	"terraform-provider-farrier/internal/tf/server"
	tfvalue "terraform-provider-farrier/internal/tf/value"
)

// SigningRequest is the ephemeral resource farrier_certificate_signing_request_v1.
type SigningRequest struct{}

// Schema implements server.Ephemeral.
func (SigningRequest) Schema() *tfprotov6.Schema {
	text := tftypes.String
	return &tfprotov6.Schema{Block: &tfprotov6.SchemaBlock{
		Description: "Has the cluster sign a certificate, and stores nothing. The CertificateSigningRequest is deleted as soon as it is answered.",
		Attributes: []*tfprotov6.SchemaAttribute{
			lifecycle.RawAttribute(), rawAfterAttribute(),
			server.Optional("auto_approve", tftypes.Bool, "Approve the request, rather than wait for somebody else to. Defaults to `true`."),
			server.Computed("certificate", text, "The signed certificate, in PEM. It cannot be revoked, so keep `expiration_seconds` short."),
		},
		BlockTypes: []*tfprotov6.SchemaNestedBlock{
			server.SingleBlock("metadata", "The request. Required.", server.Required("name", text, "Its name.")),
			server.SingleBlock("spec", "What to sign. Required.",
				server.Required("request", text, "The PKCS#10 request, in PEM."),
				server.Required("signer_name", text, "The signer, such as `kubernetes.io/kube-apiserver-client`."),
				server.Optional("usages", tftypes.List{ElementType: text}, "The key usages, such as `client auth`. Kubernetes wants at least one."),
				server.Optional("expiration_seconds", tftypes.Number, "How long the certificate should last: 600 or more.")),
			lifecycle.RawTimeouts("create"),
		},
	}}
}

// Validate implements server.Ephemeral.
func (SigningRequest) Validate(_ context.Context, call *server.Call) {
	lifecycle.ValidateTimeouts(call.Config, &call.Diagnostics)
	requireBlocks(call, "metadata", "spec")
}

// Open implements server.Ephemeral.
func (SigningRequest) Open(ctx context.Context, call *server.Call) {
	config := call.Config
	given := tfvalue.Block(config.Get("spec"))
	spec := jsonOf(given, map[string]string{"signer_name": "signerName", "usages": "usages", "expiration_seconds": "expirationSeconds"})
	spec["request"] = base64.StdEncoding.EncodeToString([]byte(tfvalue.String(given["request"])))
	content := map[string]any{"metadata": tfvalue.ToGo(config.Get("metadata")), "spec": spec}

	timeout := lifecycle.TimeoutOf(config, "create")
	timeout.Default = csr.DefaultTimeout
	ctx, cancel := timeout.Start(ctx)
	defer cancel()
	lifecycle.Visit(ctx, call.Run, config.String(lifecycle.Name), &call.Diagnostics, func(ctx context.Context, on *cluster.Cluster) error {
		signed, err := csr.Sign(ctx, on.Client, content, config.IsNull("auto_approve") || config.Bool("auto_approve"))
		if signed.LeftBehind != nil {
			call.Diagnostics.AddWarning("Signing request left behind", signed.LeftBehind.Error())
		}
		if err == nil {
			call.State.SetString("certificate", csr.Certificate(signed.Object.Object))
		}
		return err
	}, func() { call.State.SetString("certificate", placeholder) })
}
