package request

import (
	"context"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"terraform-provider-farrier/internal/client/kube"
	"terraform-provider-farrier/internal/task/access"
	"terraform-provider-farrier/internal/tf/server"
	"terraform-provider-farrier/internal/typed/kinds"
)

func tokenRequest() *resource {
	return newResource(&request{
		description: "Requests a service account's token once, and stores it in the state. The ephemeral `farrier_token_request_v1` stores nothing.",
		names:       []string{"token_request_v1"}, tree: kinds.TokenRequest, issue: issueToken,
		caution: `A farrier_token_request_v1 keeps its token in the state, and does not renew it. ephemeral "farrier_token_request_v1" gives a fresh token on each run, and stores nothing.`,
	})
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
