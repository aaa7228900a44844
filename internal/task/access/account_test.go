package access_test

import (
	"fmt"
	"testing"
	"time"

	"terraform-provider-farrier/internal/base/failure"
	"terraform-provider-farrier/internal/client/cluster"
	"terraform-provider-farrier/internal/client/rancher"
	"terraform-provider-farrier/internal/run"
	"terraform-provider-farrier/internal/task/access"
)

func declared(token string) *run.Run {
	connection := cluster.Connection{Kubeconfig: local.Kubeconfig(token)}
	return run.New(cluster.Config{Declared: map[string]cluster.Declared{"lab": {Connection: connection}}})
}

func TestADeclaredClusterGivesOnlyAServiceAccountsToken(t *testing.T) {
	account := &access.Account{Namespace: local.Namespace(t), Name: "default"}

	credentials, err := access.ToCluster(patient(t), declared(local.Token), access.Request{Cluster: "lab", TTL: 24 * time.Hour, Account: account, Wait: true})
	must(t, err)
	must(t, use(t, credentials))
	expectWarning(t, credentials, "lasts 2h0m0s and not 24h0m0s")
	if credentials.Token == local.Token || credentials.ExpiresAt.After(time.Now().Add(2*time.Hour)) {
		t.Errorf("the token is the provider's own, or expires too late: %s", credentials.ExpiresAt)
	}

	_, err = access.ToCluster(patient(t), declared(local.Token), access.Request{Cluster: "lab", TTL: time.Hour})
	expectError(t, err, "add a service_account block")
	_, err = access.ToCluster(patient(t), declared(local.User(t).Token), access.Request{Cluster: "lab", TTL: time.Hour, Account: account})
	expectError(t, err, "kind: Role")
	account.Name = "absent"
	_, err = access.ToCluster(patient(t), declared(local.Token), access.Request{Cluster: "lab", TTL: time.Hour, Account: account})
	expectError(t, err, "ServiceAccount "+account.Namespace+"/absent")
}

func TestAServiceAccountOfARancherClusterNeedsAWayPastTheProxy(t *testing.T) {
	r, namespace := newRancher(t), local.Namespace(t)
	local.Apply(t, fmt.Sprintf("{apiVersion: v1, kind: ConfigMap, metadata: {name: kube-root-ca.crt, namespace: %s}, data: {ca.crt: %q}}", namespace, local.CA))
	c, current := addCluster(t, r, true), newRun(r, rancher.Config{})
	open := func(server string) access.Credentials {
		credentials, err := access.ToCluster(patient(t), current, access.Request{
			Cluster: c.Name, TTL: time.Hour, Account: &access.Account{Namespace: namespace, Name: "default", Server: server},
		})
		must(t, err)
		return credentials
	}

	refused := open("")
	expectWarning(t, refused, "JWT Authentication")
	if err := use(t, refused); !failure.Is(err, failure.Forbidden) {
		t.Errorf("the proxy answered %v", err)
	}
	must(t, use(t, open(local.Host)))

	must(t, c.EnableJWTAuthentication(t.Context()))
	proxied := open("")
	must(t, use(t, proxied))
	if len(proxied.Warnings) > 0 || len(r.Issued()) > 0 {
		t.Errorf("got the warnings %q and the Rancher tokens %v", proxied.Warnings, r.Issued())
	}
}
