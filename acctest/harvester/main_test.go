// Package harvester_test tests the Harvester types and farrier_rancher_secret. Rancher's own cluster and every
// Harvester share one real API server. The other is for a Harvester that must be another cluster.
package harvester_test

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"io"
	"log"
	"net/http"
	"sync"
	"testing"

	"terraform-provider-farrier/acctest/harness"
	"terraform-provider-farrier/acctest/sandbox"
	"terraform-provider-farrier/acctest/standin"
	"terraform-provider-farrier/internal/client/kube"
	"terraform-provider-farrier/internal/client/rancher"
	"terraform-provider-farrier/internal/task/harvester"
)

const rbac = "rbac.authorization.k8s.io/v1"

var (
	server, other *sandbox.Sandbox

	startRoot sync.Once
	root      *standin.Rancher
	rootErr   error
)

func TestMain(m *testing.M) {
	log.SetOutput(io.Discard) // The clients log every request.
	sandbox.Main(m, sandbox.Options{Controllers: true}, &server, &other)
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// lab is a Rancher of the test's own with one Harvester, and a namespace there.
type lab struct {
	*standin.Rancher
	t                     *testing.T
	harvester             *standin.Cluster
	credential, namespace string
}

func newLab(t *testing.T, version string) *lab {
	t.Helper()
	startRoot.Do(func() { root, rootErr = standin.Start(t.Context(), server.Config()) })
	must(t, rootErr)
	l := &lab{Rancher: root.Fork(), t: t, namespace: server.Namespace(t)}
	t.Cleanup(l.Close)
	var err error
	l.harvester, err = l.AddHarvester(t.Context(), sandbox.Name("harvester"), server.Config(), version)
	must(t, err)
	l.credential, err = l.AddCloudCredential(t.Context(), sandbox.Name("credential"), l.harvester)
	must(t, err)
	return l
}

// serve gives a workspace this Rancher, var.credential and var.namespace, and has it look for every token.
func (l *lab) serve(w *harness.Workspace) {
	w.Setenv("RANCHER_URL", l.URL)
	w.Setenv("RANCHER_CA_CERTS", l.CACert)
	w.Setenv("RANCHER_TOKEN_KEY", l.Admin.Token)
	w.Var("credential", l.credential)
	w.Var("namespace", l.namespace)
	w.ForbidAll(l.Secrets)
	w.ForbidAll(l.tokens)
}

// tokens lists the namespace's tokens. Harvester's endpoint knows only those that it gave out.
func (l *lab) tokens() (tokens []string) {
	body, err := server.Do(context.WithoutCancel(l.t.Context()), http.MethodGet, "/api/v1/namespaces/"+l.namespace+"/secrets?fieldSelector=type=kubernetes.io/service-account-token", nil)
	must(l.t, err)
	var list struct {
		Items []struct{ Data struct{ Token []byte } }
	}
	must(l.t, json.Unmarshal(body, &list))
	for _, secret := range list.Items {
		tokens = append(tokens, string(secret.Data.Token))
	}
	return tokens
}

// proxied connects afresh, as each run of the provider does.
func (l *lab) proxied(user standin.User) harvester.Cluster {
	l.t.Helper()
	client, err := rancher.New(rancher.Config{APIURL: l.URL, TokenKey: user.Token, CACerts: l.CACert})
	must(l.t, err)
	proxy, err := client.Proxy("harvester", l.harvester.ID)
	must(l.t, err)
	return harvester.Cluster{Client: proxy, ViaRancher: true}
}

func (l *lab) declared(token string) harvester.Cluster {
	l.t.Helper()
	client, err := kube.New("harvester", server.ConfigFor(token))
	must(l.t, err)
	return harvester.Cluster{Client: client}
}

// member may call Harvester's endpoint, and has no rights on its API server.
func (l *lab) member() standin.User {
	l.t.Helper()
	user := l.NewStandardUser()
	must(l.t, l.harvester.Grant(l.t.Context(), user))
	return user
}

// present says which of an account's four objects exist.
func (l *lab) present(account string) [4]bool {
	l.t.Helper()
	binding := l.namespace + "-" + account
	return [4]bool{
		server.Get(l.t, "v1", "ServiceAccount", l.namespace, account) != nil, server.Get(l.t, "v1", "Secret", l.namespace, account+"-token") != nil,
		server.Get(l.t, rbac, "RoleBinding", l.namespace, binding) != nil, server.Get(l.t, rbac, "ClusterRoleBinding", "", binding) != nil,
	}
}

var all, none = [4]bool{true, true, true, true}, [4]bool{}

func (l *lab) expectPresent(account string, want [4]bool) {
	l.t.Helper()
	if got := l.present(account); got != want {
		l.t.Fatalf("of %s, the account, token, RoleBinding and ClusterRoleBinding exist: %v, want %v", account, got, want)
	}
}

// accepted asks the API server about a token. The audience is a way round its ten-second cache, whose key it is part of.
func accepted(t *testing.T, token string) bool {
	t.Helper()
	audiences := []string{sandbox.Name("uncached")}
	review := func(spec map[string]any) (status struct {
		Authenticated bool
		Audiences     []string
	},
	) {
		body, err := server.Do(t.Context(), http.MethodPost, "/apis/authentication.k8s.io/v1/tokenreviews", map[string]any{"spec": spec})
		must(t, err)
		reply := struct{ Status any }{&status}
		must(t, json.Unmarshal(body, &reply))
		return status
	}
	audiences = append(audiences, review(map[string]any{"token": server.Token}).Audiences...)
	return review(map[string]any{"token": token, "audiences": audiences}).Authenticated
}

func expectAlive(t *testing.T, what, token string) {
	t.Helper()
	sandbox.Eventually(t, what+" is accepted", func() bool { return accepted(t, token) })
}

func expectDead(t *testing.T, what, token string) {
	t.Helper()
	sandbox.Eventually(t, what+" is refused", func() bool { return !accepted(t, token) })
}

// secretValue reads one key of a Secret, or "" if either is absent.
func secretValue(t *testing.T, namespace, name, key string) string {
	t.Helper()
	encoded, _ := sandbox.Field(server.Get(t, "v1", "Secret", namespace, name), "data", key).(string)
	value, err := base64.StdEncoding.DecodeString(encoded)
	must(t, err)
	return string(value)
}

func setSecretValue(t *testing.T, namespace, name, key, value string) {
	t.Helper()
	server.Patch(t, "v1", "Secret", namespace, name, `{"data": {"`+key+`": "`+base64.StdEncoding.EncodeToString([]byte(value))+`"}}`)
}

func parse(t *testing.T, kubeconfig string) harvester.Credential {
	t.Helper()
	credential, err := harvester.ParseCredential(kubeconfig)
	must(t, err)
	return credential
}
