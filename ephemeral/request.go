package ephemeral

import (
	"context"
	"sync"
	"time"

	"github.com/hashicorp/terraform-plugin-go/tfprotov6"

	"terraform-provider-farrier/internal/client/cluster"
	"terraform-provider-farrier/internal/task/access"
	"terraform-provider-farrier/internal/task/csr"
	"terraform-provider-farrier/internal/tf/lifecycle"
	"terraform-provider-farrier/internal/tf/lookup"
	tfschema "terraform-provider-farrier/internal/tf/schema"
	"terraform-provider-farrier/internal/tf/server"
	"terraform-provider-farrier/internal/typed/kinds"
	"terraform-provider-farrier/internal/typed/schema"
)

// ephemeralTree derives the tree of a credential request from that of the resource of the same name. As in hashicorp's
// provider, it has no id, its blocks read as objects, and its metadata has little more than a name.
func ephemeralTree(resource *schema.Field, moreMetadata ...*schema.Field) *schema.Field {
	name := &schema.Field{Name: "name", JSON: "name", Mode: schema.Required, Description: "Its name."}
	return resource.With("metadata", schema.Only(), schema.Adding(name), schema.Adding(moreMetadata...)).
		With("", schema.Without("id"), schema.ObjectBlock)
}

func requestSchema(description string, tree *schema.Field) *tfprotov6.Schema {
	block := tfschema.FullyDescribedBlock(tree)
	block.Description = description
	block.Attributes = append(block.Attributes, lifecycle.ClusterAttribute(), after)
	return &tfprotov6.Schema{Block: block}
}

// requireBlocks is needed because a schema cannot require a block that reads as an object.
func requireBlocks(call *server.Call, tree *schema.Field) {
	for _, f := range tree.Fields {
		if f.Mode == schema.Required && call.Config.IsNull(f.Name) {
			call.Diagnostics.AddError("Invalid configuration", "A "+f.Name+" block is required.")
		}
	}
}

type tokenRequest struct{}

var tokenTree = sync.OnceValue(func() *schema.Field {
	namespace := &schema.Field{Name: "namespace", JSON: "namespace", Description: "Its namespace. Defaults to `default`."}
	return ephemeralTree(kinds.TokenRequest(), namespace).With("metadata", schema.Described("The service account. Required."))
})

func (tokenRequest) Schema() *tfprotov6.Schema {
	return requestSchema("Requests a service account's token, and stores nothing.", tokenTree())
}

func (tokenRequest) Validate(_ context.Context, call *server.Call) { requireBlocks(call, tokenTree()) }

func (tokenRequest) Open(ctx context.Context, call *server.Call) {
	tree := tokenTree()
	config := tfschema.Read(call, tree, call.Config)
	setResult := func(reply map[string]any) {
		planned := tree.Plan(config, nil, schema.PrivateState{}, nil)
		tfschema.Write(tree, tree.ResolveUnknowns(planned, reply), call.State)
	}
	lookup.Visit(ctx, call, func(ctx context.Context, on *cluster.Cluster) error {
		content, _, err := tree.Encode(schema.Change{Planned: config})
		if err != nil {
			return err
		}
		reply, err := access.SendTokenRequest(ctx, on.Client, content)
		if err == nil {
			setResult(reply)
		}
		return err
	}, func() {
		setResult(map[string]any{
			"spec":   map[string]any{"audiences": []any{placeholder}, "expirationSeconds": int64(time.Hour.Seconds())},
			"status": map[string]any{"token": placeholder, "expirationTimestamp": "1970-01-01T00:00:00Z"},
		})
	})
}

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
	lookup.Visit(ctx, call, func(ctx context.Context, on *cluster.Cluster) error {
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
