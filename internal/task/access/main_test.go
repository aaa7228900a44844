package access_test

import (
	"context"
	"net/http"
	"strings"
	"sync"
	"testing"

	"k8s.io/client-go/tools/clientcmd"

	"terraform-provider-farrier/acctest/sandbox"
	"terraform-provider-farrier/acctest/standin"
	"terraform-provider-farrier/internal/base/retry"
	"terraform-provider-farrier/internal/client/cluster"
	"terraform-provider-farrier/internal/client/kube"
	"terraform-provider-farrier/internal/client/rancher"
	"terraform-provider-farrier/internal/run"
	"terraform-provider-farrier/internal/task/access"
)

var local *sandbox.Sandbox

func TestMain(m *testing.M) {
	sandbox.Main(m, sandbox.Options{APIServerFlags: []string{"--service-account-max-token-expiration=2h"}}, &local)
}

var root = sync.OnceValues(func() (*standin.Rancher, error) { return standin.Start(context.Background(), local.Config()) })

func newRancher(t *testing.T) *standin.Rancher {
	t.Helper()
	shared, err := root()
	must(t, err)
	r := shared.Fork()
	t.Cleanup(r.Close)
	return r
}

// newRun reaches r as its administrator, unless config says who else.
func newRun(r *standin.Rancher, config rancher.Config) *run.Run {
	config.APIURL = r.URL
	if !config.IsInsecure() {
		config.CACerts = r.CACert
	}
	if config.TokenKey == "" && config.Username == "" {
		config.TokenKey = r.Admin.Token
	}
	return run.New(cluster.Config{Rancher: &cluster.Rancher{Config: config}})
}

// patient bears a busy machine, as an apply would.
func patient(t *testing.T) context.Context { return retry.WithBudget(t.Context(), sandbox.Patience) }

func addCluster(t *testing.T, r *standin.Rancher, up bool) *standin.Cluster {
	t.Helper()
	c, err := r.AddCluster(t.Context(), standin.ClusterSpec{Name: sandbox.Name("access")})
	must(t, err)
	if up {
		must(t, c.Attach(t.Context(), local.Config()))
	}
	return c
}

// use makes a request that needs a login, with nothing but the credentials' kubeconfig.
func use(t *testing.T, credentials access.Credentials) error {
	t.Helper()
	text, err := credentials.Text()
	must(t, err)
	config, err := clientcmd.RESTConfigFromKubeConfig([]byte(text))
	must(t, err)
	client, err := kube.New("holder", config)
	must(t, err)
	_, err = client.Do(t.Context(), kube.Request{Method: http.MethodGet, Path: "/api"})
	return err
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func expectError(t *testing.T, err error, phrase string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), phrase) {
		t.Errorf("got %v, want an error with %q", err, phrase)
	}
}

func expectWarning(t *testing.T, credentials access.Credentials, phrase string) {
	t.Helper()
	if len(credentials.Warnings) != 1 || !strings.Contains(credentials.Warnings[0].Detail, phrase) {
		t.Errorf("got the warnings %q, want one with %q", credentials.Warnings, phrase)
	}
}
