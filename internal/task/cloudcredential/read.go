package cloudcredential

import (
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"terraform-provider-farrier/internal/base/failure"
	"terraform-provider-farrier/internal/client/kube"
	"terraform-provider-farrier/internal/run/scope"
	"terraform-provider-farrier/internal/task/object"
)

// Read refreshes a credential. The failure is Gone if it is, and has left no token behind.
func Read(ctx context.Context, in *scope.Scope, client *kube.Client, state State) (State, error) {
	seen, err := object.Read(ctx, in, client, state.Secret)
	if failure.Is(err, failure.Gone) && state.Token != "" {
		return readMissing(ctx, in, client, state, err)
	}
	if err != nil {
		return state, err
	}
	state.Secret, state.Drift = seen.State, seen.Drift
	if state.Harvester == "" {
		return state, nil
	}
	return state.withToken(ctx, in, seen.Live)
}

// withToken adds what Rancher says of a Harvester credential's token.
func (s State) withToken(ctx context.Context, in *scope.Scope, live *unstructured.Unstructured) (State, error) {
	kubeconfig, tokens := kubeconfigIn(live), s.tokensWith(live)
	drift, expiresAt, err := checkKubeconfig(ctx, in, kubeconfig)
	s.ExpiresAt = expiresAt
	if drift != "" {
		s.Drift = append(s.Drift, drift)
	}
	if len(tokens) > 0 {
		s.Token = tokens[len(tokens)-1]
	}
	if slices.ContainsFunc(tokens, func(name string) bool { return name != kubeconfig.TokenName }) {
		s.Drift = append(s.Drift, driftPreviousToken)
	}
	return s, err
}

// readMissing keeps a deleted credential in the state for as long as its token exists, so that an apply or a destroy
// revokes that. Before 2.12, Rancher does not.
func readMissing(ctx context.Context, in *scope.Scope, client *kube.Client, state State, gone error) (State, error) {
	_, err := client.GetCached(ctx, state.Secret.Ref)
	if !failure.Is(err, failure.Gone) {
		return state, gone // The Secret is another resource's, and the token with it.
	}
	api, err := in.Run.Clusters.Rancher(ctx)
	if err != nil {
		return state, err
	}
	exists, err := api.HasToken(ctx, state.Token)
	if err == nil && !exists {
		return state, gone
	}
	state.Drift = []string{driftSecret}
	return state, err
}
