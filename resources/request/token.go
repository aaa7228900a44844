package request

import (
	"context"
	"fmt"
	"sync"

	authenticationv1 "k8s.io/api/authentication/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"terraform-provider-farrier/internal/client/kube"
	"terraform-provider-farrier/internal/task/access"
	"terraform-provider-farrier/internal/tf/server"
	"terraform-provider-farrier/internal/typed/kinds"
	"terraform-provider-farrier/internal/typed/schema"
)

func tokenRequest() *resource {
	return &resource{
		description: "Requests a service account's token once, and stores it in the state. The ephemeral `farrier_token_request_v1` stores nothing.",
		names:       []string{"token_request_v1"}, tree: sync.OnceValue(tokenArguments), issue: issueToken,
		caution: `A farrier_token_request_v1 keeps its token in the state, and does not renew it. ephemeral "farrier_token_request_v1" gives a fresh token on each run, and stores nothing.`,
	}
}

func tokenArguments() *schema.Field {
	return kinds.Reflect[authenticationv1.TokenRequest]().
		With("", schema.Only("spec"), schema.Adding(
			kinds.Metadata(false).With("", schema.Described("The service account.")),
			result("id", "`NAMESPACE/NAME` of the service account.", func(reply map[string]any) any {
				return fmt.Sprintf("%s/%s", schema.Get(reply, "metadata", "namespace"), schema.Get(reply, "metadata", "name"))
			}),
			result("token", "The token.", func(reply map[string]any) any { return schema.Get(reply, "status", "token") }).With("", schema.Sensitive),
			result("expiration_timestamp", "When the token expires, in RFC 3339.", func(reply map[string]any) any {
				return schema.Get(reply, "status", "expirationTimestamp")
			}),
		)).
		With("spec", schema.Optional, schema.Immutable, schema.Only("audiences", "bound_object_ref", "expiration_seconds"), schema.Described("What the token is good for.")).
		With("spec.audiences", schema.OptionalComputed).With("spec.expiration_seconds", schema.OptionalComputed)
}

func result(name, description string, from func(reply map[string]any) any) *schema.Field {
	return &schema.Field{Name: name, Mode: schema.Computed, Description: description, From: from}
}

func issueToken(ctx context.Context, _ *server.Call, client *kube.Client, content map[string]any) (map[string]any, error) {
	account := unstructured.Unstructured{Object: content}
	spec, _ := content["spec"].(map[string]any)
	reply, err := access.RequestToken(ctx, client, account.GetNamespace(), account.GetName(), spec)
	if err != nil {
		return nil, err
	}
	return reply.Object, nil
}
