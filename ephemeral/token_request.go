package ephemeral

import (
	"context"
	"sync"
	"time"

	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"terraform-provider-farrier/internal/client/cluster"
	"terraform-provider-farrier/internal/task/access"
	"terraform-provider-farrier/internal/tf/lifecycle"
	tfschema "terraform-provider-farrier/internal/tf/schema"
	"terraform-provider-farrier/internal/tf/server"
	"terraform-provider-farrier/internal/typed/kinds"
	"terraform-provider-farrier/internal/typed/schema"
)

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
	lifecycle.Visit(ctx, call, func(ctx context.Context, on *cluster.Cluster) error {
		content, _, err := tree.Encode(schema.Change{Planned: config})
		if err != nil {
			return err
		}
		account := unstructured.Unstructured{Object: content}
		spec, _ := content["spec"].(map[string]any)
		if spec == nil {
			spec = map[string]any{}
		}
		reply, err := access.RequestToken(ctx, on.Client, account.GetNamespace(), account.GetName(), spec)
		if err != nil {
			return err
		}
		setResult(reply.Object)
		return nil
	}, func() {
		setResult(map[string]any{
			"spec":   map[string]any{"audiences": []any{placeholder}, "expirationSeconds": int64(time.Hour.Seconds())},
			"status": map[string]any{"token": placeholder, "expirationTimestamp": "1970-01-01T00:00:00Z"},
		})
	})
}
