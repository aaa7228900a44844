package credentials_test

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"terraform-provider-farrier/acctest/harness"
	"terraform-provider-farrier/acctest/sandbox"
	"terraform-provider-farrier/acctest/standin"
	"terraform-provider-farrier/internal/base/failure"
	"terraform-provider-farrier/internal/base/retry"
	"terraform-provider-farrier/internal/client/kube"
	"terraform-provider-farrier/internal/client/rancher"
)

var kubeSystem = kube.Core("Namespace", "", "kube-system")

// lookUp gives a client of the cluster, as a run has it that has just asked Rancher about it.
func lookUp(t *testing.T, r *standin.Rancher, c *standin.Cluster) *kube.Client {
	t.Helper()
	client := connect(t, r, rancher.Config{})
	_, err := client.FindCluster(t.Context(), c.Name)
	must(t, err)
	proxy, err := client.Proxy(c.Name, c.ID)
	must(t, err)
	return proxy
}

func TestAClusterThatRancherCallsDisconnectedIsProbedOnceAndNotWaitedFor(t *testing.T) {
	t.Parallel()
	r := fork(t)
	r.SetAgentWait(time.Hour)
	c := addCluster(t, r, standin.ClusterSpec{Name: sandbox.Name("stopped"), Server: local.Config()})
	must(t, c.Disconnect(t.Context()))
	proxy := lookUp(t, r, c)
	for range 2 {
		if _, err := proxy.Get(t.Context(), kubeSystem); !failure.Dead(err) || !strings.Contains(err.Error(), "cattle-cluster-agent") {
			t.Errorf("got %v", err)
		}
	}
	if requests := r.Requests(); len(requests) > 2 {
		t.Errorf("want the lookup and one probe, got %v", requests)
	}
}

func TestAnAgentThatIsBackIsUsedBeforeRancherSaysSo(t *testing.T) {
	t.Parallel()
	r := fork(t)
	c := addCluster(t, r, standin.ClusterSpec{Name: sandbox.Name("back"), Server: local.Config()})
	must(t, c.Disconnect(t.Context()))
	proxy := lookUp(t, r, c)
	must(t, c.Connect(t.Context()))
	_, err := proxy.Get(retry.WithBudget(t.Context(), sandbox.Patience), kubeSystem)
	must(t, err)
}

// FARRIER_CONNECT_TIMEOUT is the process's, so this test runs before the parallel ones.
func TestAnAgentThatHasJustStoppedIsNotTakenForRancherBeingDown(t *testing.T) {
	r := fork(t)
	r.SetAgentWait(time.Hour)
	c := addCluster(t, r, standin.ClusterSpec{Name: sandbox.Name("unnoticed"), Server: local.Config()})
	must(t, c.DisconnectUnnoticed(t.Context()))
	proxy := lookUp(t, r, c)
	t.Setenv("FARRIER_CONNECT_TIMEOUT", "1s")
	_, err := proxy.Get(retry.WithBudget(t.Context(), 0), kubeSystem)
	if !failure.Dead(err) || !strings.Contains(err.Error(), "agent does not answer, although Rancher itself does") {
		t.Errorf("got %v", err)
	}
}

func TestAnAccountsTokenThatTheProxyRefusesComesWithAWarning(t *testing.T) {
	t.Parallel()
	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		c := addCluster(t, newRancher(t, w), standin.ClusterSpec{Name: sandbox.Name("jwt"), Server: local.Config()})
		w.Configf(`
ephemeral "farrier_cluster_credentials" "a" {
  cluster = %q
  service_account {
    namespace = %q
    name      = "default"
  }
}`, c.Name, local.Namespace(t))
		w.Plan().ExpectWarning("Turn on JWT Authentication")
	})
}

func TestADeclaredClusterThatIsRanchersOwnIsReadyWithoutReadyz(t *testing.T) {
	t.Parallel()
	r := fork(t)
	must(t, localAs(t, r, r.Admin).CheckReady(t.Context()))
	r.Intercept(func(w http.ResponseWriter, req *http.Request, _ http.Handler) { http.NotFound(w, req) })
	if localAs(t, r, r.Admin).CheckReady(retry.WithBudget(t.Context(), 0)) == nil {
		t.Error("a server that has no path at all is ready")
	}
}
