package ephemeral

import (
	"context"
	"maps"
	"time"

	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/hashicorp/terraform-plugin-go/tftypes"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"terraform-provider-farrier/internal/client/cluster"
	"terraform-provider-farrier/internal/task/access"
	"terraform-provider-farrier/internal/tf/lifecycle"
	"terraform-provider-farrier/internal/tf/server"
	tfvalue "terraform-provider-farrier/internal/tf/value"
)

// TokenRequest is the ephemeral resource farrier_token_request_v1.
type TokenRequest struct{}

// Schema implements server.Ephemeral.
func (TokenRequest) Schema() *tfprotov6.Schema {
	text := tftypes.String
	token := server.Computed("token", text, "The token. It cannot be revoked, and ends with its time or its bound object.")
	token.Sensitive = true
	audiences := server.Optional("audiences", tftypes.List{ElementType: text}, "Who the token is for. Defaults to the API server.")
	seconds := server.Optional("expiration_seconds", tftypes.Number, "How long it lasts: 600 or more. Defaults to an hour.")
	audiences.Computed, seconds.Computed = true, true
	spec := server.SingleBlock("spec", "What the token is good for.", audiences, seconds)
	spec.Block.BlockTypes = []*tfprotov6.SchemaNestedBlock{server.SingleBlock("bound_object_ref", "An object with which the token ends.",
		server.Optional("api_version", text, "Its API version."), server.Optional("kind", text, "`Pod`, `Secret` or `Node`."),
		server.Optional("name", text, "Its name."), server.Optional("uid", text, "Its uid."))}

	return &tfprotov6.Schema{Block: &tfprotov6.SchemaBlock{
		Description: "Requests a service account's token, and stores nothing.",
		Attributes: []*tfprotov6.SchemaAttribute{
			lifecycle.RawAttribute(), rawAfterAttribute(), token,
			server.Computed("expiration_timestamp", text, "When the token expires, in RFC 3339."),
		},
		BlockTypes: []*tfprotov6.SchemaNestedBlock{spec, server.SingleBlock("metadata", "The service account. Required.",
			server.Required("name", text, "Its name."), server.Optional("namespace", text, "Its namespace. Defaults to `default`."))},
	}}
}

// Validate implements server.Ephemeral.
func (TokenRequest) Validate(_ context.Context, call *server.Call) { requireBlocks(call, "metadata") }

// Open implements server.Ephemeral.
func (TokenRequest) Open(ctx context.Context, call *server.Call) {
	metadata, given := tfvalue.Block(call.Config.Get("metadata")), tfvalue.Block(call.Config.Get("spec"))
	spec := jsonOf(given, map[string]string{"audiences": "audiences", "expiration_seconds": "expirationSeconds"})
	if bound := tfvalue.Block(given["bound_object_ref"]); bound != nil {
		spec["boundObjectRef"] = jsonOf(bound, map[string]string{"api_version": "apiVersion", "kind": "kind", "name": "name", "uid": "uid"})
	}
	give := func(reply *unstructured.Unstructured) {
		status, _, _ := unstructured.NestedStringMap(reply.Object, "status")
		call.State.SetString("token", status["token"])
		call.State.SetString("expiration_timestamp", status["expirationTimestamp"])
		if given != nil {
			call.State.Set("spec", tftypes.NewValue(call.State.Type("spec"), withGranted(given, reply)))
		}
	}
	lifecycle.Visit(ctx, call.Run, call.Config.String(lifecycle.Name), &call.Diagnostics, func(ctx context.Context, on *cluster.Cluster) error {
		reply, err := access.RequestToken(ctx, on.Client, tfvalue.String(metadata["namespace"]), tfvalue.String(metadata["name"]), spec)
		if err != nil {
			return err
		}
		give(reply)
		return nil
	}, func() {
		give(&unstructured.Unstructured{Object: map[string]any{
			"spec":   map[string]any{"audiences": []any{placeholder}, "expirationSeconds": int64(time.Hour.Seconds())},
			"status": map[string]any{"token": placeholder, "expirationTimestamp": "1970-01-01T00:00:00Z"},
		}})
	})
}

// withGranted fills in what the configuration has left to the server.
func withGranted(given map[string]tftypes.Value, reply *unstructured.Unstructured) map[string]tftypes.Value {
	spec := maps.Clone(given)
	if audiences, _, _ := unstructured.NestedStringSlice(reply.Object, "spec", "audiences"); spec["audiences"].IsNull() {
		spec["audiences"] = tfvalue.StringList(audiences)
	}
	if seconds, _, _ := unstructured.NestedInt64(reply.Object, "spec", "expirationSeconds"); spec["expiration_seconds"].IsNull() {
		spec["expiration_seconds"] = tfvalue.FromGo(seconds)
	}
	return spec
}
