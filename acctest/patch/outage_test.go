package patch_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"

	"terraform-provider-farrier/acctest/harness"
)

// applyThreePatches applies them under var.policy. After die, the cluster's kubeconfig leads to the handler instead.
func applyThreePatches(t *testing.T, w *harness.Workspace) (die func(http.HandlerFunc)) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "kubeconfig")
	save := func(kubeconfig string) {
		if err := os.WriteFile(path, []byte(kubeconfig), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	w.Configf(`
provider "farrier" {
  cluster {
    cluster_name     = "lab"
    config_path      = %q
    when_unreachable = var.policy
  }
}%s`, path, patchOf(configMap(t, `{mode: slow}`), "a", `
  count = 3
  patch = { data = { "mode${count.index}" = var.mode } }
  timeouts {
    update = "500ms"
    delete = "500ms"
  }`))
	save(cluster.Kubeconfig(cluster.Token))
	w.Var("policy", "fail")
	w.Var("mode", "fast")
	w.Apply()
	return func(handler http.HandlerFunc) {
		server := httptest.NewServer(handler)
		t.Cleanup(server.Close)
		save(fmt.Sprintf("{current-context: a, contexts: [{name: a, context: {cluster: a}}], clusters: [{name: a, cluster: {server: %q}}]}", server.URL))
	}
}

func TestAClusterThatDiesAfterThePlanFailsTheApplyPlainly(t *testing.T) {
	t.Parallel()
	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		t.Parallel() // most of its time goes on waiting for the dead cluster
		die := applyThreePatches(t, w)
		w.Var("mode", "faster")
		plan := w.Plan()
		die(func(reply http.ResponseWriter, _ *http.Request) { reply.WriteHeader(http.StatusBadGateway) })
		w.Try("apply", plan.File).ExpectError("Cannot update", `Cluster "lab"`)
	})
}

func TestAClusterThatNeverAnswersCanBeForgotten(t *testing.T) {
	t.Parallel()
	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		t.Parallel() // most of its time goes on waiting for the dead cluster
		die := applyThreePatches(t, w)
		die(func(_ http.ResponseWriter, request *http.Request) { <-request.Context().Done() })
		w.Var("policy", "forget")
		w.Destroy("-refresh=false").ExpectWarning("Cluster forgotten")
	})
}
