// Package provisioning_test tests farrier_rancher_cluster_v2, farrier_rancher_machine_config_v2 and
// farrier_rancher_cloud_credential. Rancher's own cluster, every Harvester and every guest share one real API server.
package provisioning_test

import (
	"io"
	"log"
	"sync"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"terraform-provider-farrier/acctest/harness"
	"terraform-provider-farrier/acctest/sandbox"
	"terraform-provider-farrier/acctest/standin"
	"terraform-provider-farrier/internal/client/kube"
	"terraform-provider-farrier/internal/client/rancher"
)

// rolloutStep outlasts the requests of a wait that would believe a stale Ready.
const rolloutStep = 300 * time.Millisecond

var (
	server *sandbox.Sandbox

	startRoot sync.Once
	root      *standin.Rancher
	rootErr   error
)

func TestMain(m *testing.M) {
	log.SetOutput(io.Discard) // The clients log every request.
	sandbox.Main(m, sandbox.Options{Controllers: true}, &server)
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// rancherLab is a Rancher with the test's own users, tokens and requests. All tests share its clusters.
type rancherLab struct {
	*standin.Rancher
	t *testing.T

	// addHarvester sets these.
	harvester             *standin.Cluster
	credential, namespace string
}

func newRancher(t *testing.T) *rancherLab {
	t.Helper()
	startRoot.Do(func() {
		root, rootErr = standin.Start(t.Context(), server.Config())
		if rootErr == nil {
			root.PlayRollouts(rolloutStep)
		}
	})
	must(t, rootErr)
	l := &rancherLab{Rancher: root.Fork(), t: t}
	t.Cleanup(l.Close)
	return l
}

// addHarvester adds a Harvester, a cloud credential for it, and a namespace there.
func (l *rancherLab) addHarvester() {
	l.t.Helper()
	var err error
	l.namespace = server.Namespace(l.t)
	l.harvester, err = l.AddHarvester(l.t.Context(), sandbox.Name("harvester"), server.Config(), "v1.8.2")
	must(l.t, err)
	l.credential, err = l.AddCloudCredential(l.t.Context(), sandbox.Name("credential"), l.harvester)
	must(l.t, err)
}

// name gives a new name, under which a cluster gets nodes as soon as it is created.
func (l *rancherLab) name(prefix string) string {
	name := sandbox.Name(prefix)
	l.Prepare(name, server.Config())
	return name
}

// serve gives a workspace this Rancher as this user, and has it look for every token.
func (l *rancherLab) serve(w *harness.Workspace, user standin.User) {
	w.Setenv("RANCHER_URL", l.URL)
	w.Setenv("RANCHER_CA_CERTS", l.CACert)
	w.Setenv("RANCHER_TOKEN_KEY", user.Token)
	w.ForbidAll(l.Secrets)
}

// client connects afresh to Rancher's own cluster, as each run of the provider does.
func (l *rancherLab) client(user standin.User) *kube.Client {
	l.t.Helper()
	client, err := rancher.New(rancher.Config{APIURL: l.URL, TokenKey: user.Token, CACerts: l.CACert})
	must(l.t, err)
	local, err := client.Proxy("local", "local")
	must(l.t, err)
	return local
}

// liveCluster gives the provisioning cluster of fleet-default, or nil.
func liveCluster(t *testing.T, name string) *unstructured.Unstructured {
	t.Helper()
	return server.Get(t, "provisioning.cattle.io/v1", "Cluster", "fleet-default", name)
}
