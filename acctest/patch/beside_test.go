package patch_test

import (
	"fmt"
	"os/exec"
	"testing"

	"github.com/google/go-cmp/cmp"

	"terraform-provider-farrier/acctest/harness"
	"terraform-provider-farrier/acctest/tools"
)

func patchOfWeb(namespace, patch string) string {
	return fmt.Sprintf(`
resource "farrier_patch" "web" {
  cluster     = "lab"
  api_version = "apps/v1"
  kind        = "Deployment"
  namespace   = %q
  name        = "web"
  merge_lists = { tolerations = ["key"] }
  %s
}
`, namespace, patch)
}

// expectWeb compares the replicas, the image and the tolerations' keys.
func expectWeb(t *testing.T, namespace, want string) {
	t.Helper()
	const fields = `{.spec.replicas} {.spec.template.spec.containers[0].image} {.spec.template.spec.tolerations[*].key}`
	got, err := cluster.Kubectl(t, "get", "deployment", "web", "-n", namespace, "-o", "jsonpath="+fields)
	if diff := cmp.Diff(want, got); err != nil || diff != "" {
		t.Fatalf("the Deployment (-want +got), %v:\n%s", err, diff)
	}
}

func TestHelmUpgradesAPatchedReleaseAndDestroyGivesItsNewValuesBack(t *testing.T) {
	t.Parallel()
	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		ns := cluster.Namespace(t)
		w.WriteFile("chart/Chart.yaml", "{apiVersion: v2, name: web, version: 1.0.0}")
		w.WriteFile("chart/templates/web.yaml", `
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      containers: [{name: app, image: "a:{{ .Values.tag }}"}]
      tolerations: [{key: "chart{{ .Values.tag }}", operator: Exists}]`)
		upgrade := func(tag string) {
			t.Helper()
			helm := exec.CommandContext(t.Context(), tools.Helm.Require(t), "upgrade", "--install", "web", "chart", "-n", ns, "--set", "tag="+tag)
			helm.Dir, helm.Env = w.Dir, []string{"HOME=" + t.TempDir(), "KUBECONFIG=" + cluster.KubeconfigPath}
			if output, err := helm.CombinedOutput(); err != nil {
				t.Fatalf("helm: %v\n%s", err, output)
			}
		}
		upgrade("1")
		w.Config(harness.Provider("lab", cluster) + patchOfWeb(ns, `patch = { spec = { template = { spec = {
    containers  = [{ name = "app", image = "ours" }]
    tolerations = [{ key = "system", operator = "Exists" }]
  } } } }`))
		w.Apply()

		upgrade("2")
		expectWeb(t, ns, "1 a:2 chart2")
		w.Apply().ExpectChanges(harness.Changes{"farrier_patch.web": harness.Update})
		expectWeb(t, ns, "1 ours chart2 system")
		w.Destroy()
		expectWeb(t, ns, "1 a:2 chart2")
		upgrade("3")
	})
}

func TestAPatchLiesOnTopOfAManifestAndOfATypedResource(t *testing.T) {
	t.Parallel()
	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		first, second := cluster.Namespace(t), cluster.Namespace(t)
		owners := harness.Provider("lab", cluster) + fmt.Sprintf(`
resource "farrier_manifest" "web" {
  cluster = "lab"
  manifest = { apiVersion = "apps/v1", kind = "Deployment", metadata = { name = "web", namespace = %q }, spec = {
    replicas = tonumber(var.n), selector = { matchLabels = { app = "web" } }
    template = { metadata = { labels = { app = "web" } }, spec = {
      containers  = [{ name = "app", image = "a:${var.n}", env = [{ name = "TOKEN", value = "none" }] }]
      tolerations = [{ key = "own${var.n}", operator = "Exists" }]
    } }
  } }
}
resource "farrier_deployment_v1" "web" {
  cluster          = "lab"
  wait_for_rollout = false
  metadata {
    name      = "web"
    namespace = %q
  }
  spec {
    replicas = var.n
    selector { match_labels = { app = "web" } }
    template {
      metadata { labels = { app = "web" } }
      spec {
        container {
          name  = "app"
          image = "a:${var.n}"
          env {
            name  = "TOKEN"
            value = "none"
          }
        }
        toleration {
          key      = "own${var.n}"
          operator = "Exists"
        }
      }
    }
  }
}`, first, second)
		w.Canary("token")
		w.Config(owners + fmt.Sprintf(`
resource "farrier_patch" "web" {
  for_each    = { annotation = %q, secret = %q }
  cluster     = "lab"
  api_version = "apps/v1"
  kind        = "Deployment"
  namespace   = each.value
  name        = "web"
  record_in   = each.key
  merge_lists = { tolerations = ["key"] }
  patch       = { spec = { replicas = 3, template = { spec = { tolerations = [{ key = "system", operator = "Exists" }] } } } }
  patch_wo    = { spec = { template = { spec = { containers = [{ name = "app", env = [{ name = "TOKEN", value = var.token }] }] } } } }
  depends_on  = [farrier_manifest.web, farrier_deployment_v1.web]
}`, first, second))
		w.Var("n", "1")
		w.Apply()
		w.Var("n", "2")
		w.Apply().ExpectChanges(harness.Changes{"farrier_manifest.web": harness.Update, "farrier_deployment_v1.web": harness.Update})
		w.ExpectEmptyPlan()
		for _, ns := range []string{first, second} {
			expectWeb(t, ns, "3 a:2 own2 system")
		}

		w.Config(owners)
		w.Apply()
		w.ExpectEmptyPlan()
		for _, ns := range []string{first, second} {
			expectWeb(t, ns, "2 a:2 own2")
		}
	})
}

func TestAnIdenticalRowStaysUntilTheLastOfTwoStatesDestroysIt(t *testing.T) {
	t.Parallel()
	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		ns, newer := configMap(t, `{mapRoles: "- rolearn: nodes\n"}`), harness.New(t, w.CLI)
		for _, each := range []*harness.Workspace{w, newer} {
			each.Config(harness.Provider("lab", cluster) + patchOf(ns, "row", `
  patch       = { data = { mapRoles = [{ rolearn = "admins" }] } }
  merge_lists = { mapRoles = ["rolearn"] }`))
		}
		w.Apply()
		newer.Apply().ExpectWarning("identical patch", "FARRIER_RESUME=")
		newer.Destroy()
		expectData(t, cluster, ns, map[string]any{"mapRoles": "- rolearn: nodes\n- rolearn: admins\n"})
		w.Destroy()
		expectData(t, cluster, ns, map[string]any{"mapRoles": "- rolearn: nodes\n"})
	})
}
