package provider_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"terraform-provider-farrier/acctest/harness"
)

// expectTimes counts a warning in the output of a command with -json, which does not fold similar ones.
func expectTimes(t *testing.T, result harness.Result, want map[string]int) {
	t.Helper()
	for text, times := range want {
		got := 0
		for line := range strings.Lines(result.Stdout) {
			if strings.Contains(line, `"severity":"warning"`) && strings.Contains(line, text) {
				got++
			}
		}
		if got != times {
			t.Errorf("%q was given %d times, not %d", text, got, times)
		}
	}
}

func TestTheServersWarningsAreGivenOnceInEachRunWithoutASecret(t *testing.T) {
	t.Parallel()
	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		ns, password := cluster.Namespace(t), w.Canary("password")
		cluster.Patch(t, "v1", "Namespace", "", ns, `{metadata: {labels: {pod-security.kubernetes.io/warn: restricted}}}`)
		cluster.Apply(t, fmt.Sprintf(`{apiVersion: v1, kind: ServiceAccount, metadata: {name: app, namespace: %s}}`, ns))
		// The gateway plays an admission policy.
		policed := gateway(t, func(w http.ResponseWriter, r *http.Request) bool {
			switch {
			case strings.HasSuffix(r.URL.Path, "/token"):
				w.Header().Add("Warning", `299 - "tokens are audited"`)
			case strings.HasSuffix(r.URL.Path, "/namespaces/default"):
				w.Header().Add("Warning", `299 - "reads are audited"`)
			case strings.HasSuffix(r.URL.Path, "/configmaps/weak") && r.Method != http.MethodGet:
				w.Header().Add("Warning", fmt.Sprintf(`299 - "%s is weak"`, password))
			}
			return false
		})
		w.Var("ns", ns)
		w.Var("app", "web")
		w.Config(fmt.Sprintf(`
provider "farrier" {
  cluster {
    cluster_name = "lab"
    host         = %q
    insecure     = true
  }
}
resource "farrier_manifest" "deprecated" {
  count    = 2
  cluster  = "lab"
  manifest = { apiVersion = "v1", kind = "Endpoints", metadata = { name = "e${count.index}", namespace = var.ns } }
}
resource "farrier_manifest" "privileged" {
  count   = 2
  cluster = "lab"
  manifest = {
    apiVersion = "apps/v1", kind = "Deployment", metadata = { name = "d${count.index}", namespace = var.ns }
    spec = {
      selector = { matchLabels = { app = var.app } }
      template = { metadata = { labels = { app = var.app } }, spec = { containers = [{ name = "a", image = "a" }] } }
    }
  }
}
resource "farrier_manifest" "weak" {
  cluster     = "lab"
  manifest    = { apiVersion = "v1", kind = "ConfigMap", metadata = { name = "weak", namespace = var.ns } }
  manifest_wo = { data = { password = var.password } }
}
ephemeral "farrier_token_request_v1" "app" {
  cluster = "lab"
  metadata {
    name      = "app"
    namespace = var.ns
  }
}`, policed) + readOn("lab"))

		ofResources := map[string]int{"v1 Endpoints is deprecated": 1, "would violate PodSecurity": 2, "for Deployment " + ns + "/d1": 1, "(hidden) is weak": 1}
		plan := w.Plan("-json")
		expectTimes(t, plan.Result, ofResources)
		expectTimes(t, plan.Result, map[string]int{"tokens are audited": 1, `Cluster \"lab\" gave this warning for Namespace default.`: 1})
		expectTimes(t, w.Run("apply", "-json", plan.File), ofResources)

		w.Var("app", "shop")
		w.Plan().ExpectText("must be replaced").ExpectWarning("would violate PodSecurity", "v1 Endpoints is deprecated")
		w.Destroy().ExpectWarning("(hidden) is weak")
	})
}
