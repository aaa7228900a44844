// Package credentials_test takes credentials through the real CLIs: those of Rancher and its clusters, and the requests
// for tokens and certificates of Kubernetes itself.
package credentials_test

import (
	"context"
	"sync"
	"testing"

	"terraform-provider-farrier/acctest/harness"
	"terraform-provider-farrier/acctest/sandbox"
	"terraform-provider-farrier/acctest/standin"
	"terraform-provider-farrier/acctest/tools"
)

// local is Rancher's own cluster, and stands behind most others too. spare is for a cluster that must be another one.
var local, spare *sandbox.Sandbox

func TestMain(m *testing.M) {
	sandbox.Main(m, sandbox.Options{Controllers: true, MutatingPolicies: true, ExtraControllers: []string{"certificatesigningrequest-signing-controller"}}, &local, &spare)
}

var root = sync.OnceValues(func() (*standin.Rancher, error) { return standin.Start(context.Background(), local.Config()) })

// fork gives a test a Rancher of its own. When the test ends, no token may be left.
func fork(t *testing.T) *standin.Rancher {
	t.Helper()
	shared, err := root()
	must(t, err)
	r := shared.Fork()
	t.Cleanup(func() {
		r.Close()
		expectNoTokens(t, r, "the test")
	})
	return r
}

// newRancher is fork for a workspace, which learns of it through the variables that both providers read.
func newRancher(t *testing.T, w *harness.Workspace) *standin.Rancher {
	t.Helper()
	r := fork(t)
	w.ForbidAll(r.Secrets)
	w.Setenv("RANCHER_URL", r.URL)
	w.Setenv("RANCHER_TOKEN_KEY", r.Admin.Token)
	w.Setenv("RANCHER_CA_CERTS", r.CACert)
	return r
}

// newRancherAndUser is newRancher for a test whose subject is open to any user. It runs as the administrator under
// Terraform and as a standard user under OpenTofu, which covers both at the cost of one.
func newRancherAndUser(t *testing.T, w *harness.Workspace) (*standin.Rancher, standin.User) {
	t.Helper()
	r := newRancher(t, w)
	user := r.Admin
	if w.CLI == tools.Tofu {
		user = r.NewStandardUser()
	}
	w.Setenv("RANCHER_TOKEN_KEY", user.Token)
	return r, user
}

// allowSecrets gives the rights that the security guide names for a Secret beside a cluster.
func allowSecrets(t *testing.T, user standin.User) {
	t.Helper()
	local.Grant(t, user.ID, sandbox.Rule{Namespace: "fleet-default", Resources: []string{"secrets"}, Verbs: []string{"get", "create", "update", "patch", "delete"}})
}

func expectNoTokens(t *testing.T, r *standin.Rancher, after string) {
	t.Helper()
	for _, token := range r.Tokens() {
		t.Errorf("after %s, Rancher still has the token %q", after, token.Description)
	}
}

func addCluster(t *testing.T, r *standin.Rancher, spec standin.ClusterSpec) *standin.Cluster {
	t.Helper()
	c, err := r.AddCluster(t.Context(), spec)
	must(t, err)
	return c
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
