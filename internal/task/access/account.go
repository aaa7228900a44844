package access

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"terraform-provider-farrier/internal/base/failure"
	"terraform-provider-farrier/internal/base/retry"
	"terraform-provider-farrier/internal/client/kube"
	"terraform-provider-farrier/internal/client/kubeconfig"
	"terraform-provider-farrier/internal/client/rancher"
	"terraform-provider-farrier/internal/run"
)

type Account struct {
	Namespace, Name string
	Audiences       []string
	// Server, if set, is the API server's own URL, for a client that does not use the provider's proxy or tunnel.
	Server string
}

// Kubernetes refuses a TokenRequest for less.
const minAccountTTL = 10 * time.Minute

// CheckAccountTTL refuses a ttl that a service account's token cannot have.
func CheckAccountTTL(ttl time.Duration) error {
	if ttl < minAccountTTL {
		return fmt.Errorf("with service_account, ttl must be \"10m\" or more, because Kubernetes grants no less; it is %s", ttl)
	}
	return nil
}

func toDeclared(ctx context.Context, current *run.Run, request Request) (Credentials, error) {
	on, err := current.Clusters.Resolve(ctx, request.Cluster, "")
	if err != nil {
		return Credentials{}, err
	}
	if request.Account == nil {
		return Credentials{}, fmt.Errorf("cluster %q is declared in the provider block, so Rancher cannot make a token for it, and the provider's own "+
			"credential is not short-lived; add a service_account block with the namespace and name of an account to make a token for", request.Cluster)
	}
	if request.Wait {
		forever := retry.WithBudget(ctx, time.Duration(math.MaxInt64))
		if err := on.CheckReady(forever); err != nil {
			return Credentials{}, err
		}
	}
	credentials, err := accountToken(ctx, on.Client, request)
	credentials.setServer(cmp.Or(request.Account.Server, on.Server()), on.Trust())
	return credentials, err
}

func throughRancher(ctx context.Context, client *rancher.Client, managed rancher.Cluster, request Request) (Credentials, error) {
	proxy, err := client.Proxy(managed.Name, managed.ID)
	if err != nil {
		return Credentials{}, err
	}
	credentials, err := accountToken(ctx, proxy, request)
	if failure.Is(err, failure.Unreachable) && !request.Wait && managed.CheckConnected() != nil {
		err = fmt.Errorf("%w. Only the cluster itself can make a service account's token; wait_for_ready waits for it", managed.CheckConnected())
	}
	if err != nil {
		return Credentials{}, err
	}

	if server := request.Account.Server; server != "" {
		published, err := proxy.Get(ctx, kube.Core("ConfigMap", request.Account.Namespace, "kube-root-ca.crt"))
		if err != nil {
			return Credentials{}, fmt.Errorf("reading the CA for service_account.server: %w", err)
		}
		ca, _, _ := unstructured.NestedString(published.Object, "data", "ca.crt")
		credentials.setServer(server, kube.Trust{CA: ca})
		return credentials, nil
	}
	trust, err := client.Trust(ctx)
	credentials.setServer(proxy.Server(), trust)
	// A token for other audiences is not meant for the API server.
	if len(request.Account.Audiences) == 0 && !client.AcceptsServiceAccountToken(ctx, managed.ID, credentials.Token) {
		credentials.warn("Rancher's proxy refuses the token", "The token is good on cluster %q, but host is Rancher's proxy, which refuses it. "+
			"Turn on JWT Authentication for the cluster in Rancher, or set service_account.server to the API server's own URL.", managed.Name)
	}
	return credentials, err
}

// accountToken stores nothing in the cluster, so there is nothing to revoke: the token ends with its ttl.
func accountToken(ctx context.Context, client *kube.Client, request Request) (Credentials, error) {
	account := request.Account
	if err := CheckAccountTTL(request.TTL); err != nil {
		return Credentials{}, err
	}
	reply, err := requestToken(ctx, client, account.Namespace, account.Name,
		map[string]any{"expirationSeconds": int64(request.TTL.Seconds()), "audiences": account.Audiences})
	if err != nil {
		return Credentials{}, err
	}

	token, _, _ := unstructured.NestedString(reply.Object, "status", "token")
	expiry, _, _ := unstructured.NestedString(reply.Object, "status", "expirationTimestamp")
	seconds, _, _ := unstructured.NestedInt64(reply.Object, "spec", "expirationSeconds")
	credentials := Credentials{Access: kubeconfig.Access{Name: client.Name(), Namespace: account.Namespace, Token: token}}
	credentials.ExpiresAt, err = time.Parse(time.RFC3339, expiry)
	if err != nil || token == "" {
		return Credentials{}, fmt.Errorf("cluster %q: the reply to a TokenRequest has no token or no expiry", client.Name())
	}
	credentials.warnIfTTLCut(request.TTL, time.Duration(seconds)*time.Second, "the API server's --service-account-max-token-expiration")
	return credentials, nil
}

// requestToken sends a TokenRequest with the given spec for a service account, and gives the server's reply.
func requestToken(ctx context.Context, client *kube.Client, namespace, name string, spec map[string]any) (*unstructured.Unstructured, error) {
	reply, err := client.Post(ctx, kube.Core("ServiceAccount", namespace, name),
		map[string]any{"apiVersion": "authentication.k8s.io/v1", "kind": "TokenRequest", "spec": spec}, kube.WriteOptions{Subresource: "token"})
	if failure.Is(err, failure.Forbidden) {
		needed := kube.Permissions{Resource: "serviceaccounts/token", Namespace: namespace, Name: name, Verbs: []string{"create"}}
		return nil, cmp.Or(client.RequirePermissions(ctx, needed), err)
	}
	return reply, err
}

// SendTokenRequest sends a whole TokenRequest, whose metadata names the account.
func SendTokenRequest(ctx context.Context, client *kube.Client, content map[string]any) (map[string]any, error) {
	account := unstructured.Unstructured{Object: content}
	spec, _ := content["spec"].(map[string]any)
	reply, err := requestToken(ctx, client, account.GetNamespace(), account.GetName(), spec)
	if err != nil {
		return nil, err
	}
	return reply.Object, nil
}
