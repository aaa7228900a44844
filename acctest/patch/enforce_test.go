package patch_test

import (
	"fmt"
	"testing"

	"github.com/google/go-cmp/cmp"

	"terraform-provider-farrier/acctest/driver"
	"terraform-provider-farrier/acctest/harness"
	"terraform-provider-farrier/acctest/sandbox"
	"terraform-provider-farrier/internal/base/document"
)

const policyVersion = "admissionregistration.k8s.io/v1beta1"

func policyName(w *harness.Workspace, address string) string {
	return fmt.Sprint("farrier-patch-", w.Attr(address, "holder_id"))
}

func expectPolicy(t *testing.T, on *sandbox.Sandbox, name string, exists bool) {
	t.Helper()
	for _, kind := range []string{"MutatingAdmissionPolicy", "MutatingAdmissionPolicyBinding"} {
		if found := on.Get(t, policyVersion, kind, "", name) != nil; found != exists {
			t.Errorf("%s %s exists: %t", kind, name, found)
		}
	}
}

func TestTheEnforcedExampleHasDeploymentsBornPatched(t *testing.T) {
	t.Parallel()
	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		namespace := cluster.Namespace(t)
		deploy := func(name string) {
			cluster.Apply(t, fmt.Sprintf("apiVersion: apps/v1\nkind: Deployment\nmetadata: {name: %s, namespace: %s, labels: {tier: batch}}\n%s",
				name, namespace, workload("", `{priorityClassName: high, tolerations: [{key: theirs}], containers: [{name: job, image: job}]}`)))
		}
		expectPod := func(name, want string) {
			t.Helper()
			pod := sandbox.Field(cluster.Get(t, "apps/v1", "Deployment", namespace, name), "spec", "template", "spec").(map[string]any)
			wanted, _ := document.Decode(want)
			if diff := cmp.Diff(wanted, []any{pod["nodeSelector"], pod["priorityClassName"], pod["tolerations"]}); diff != "" {
				t.Errorf("%s (-want +got):\n%s", name, diff)
			}
		}
		const patched = `[{pool: spot}, null, [{key: theirs}, {key: spot, operator: Exists}]]`
		w.Example("patch-enforce")
		w.Var("kubeconfig_path", cluster.KubeconfigPath)
		w.Var("namespace", namespace)
		w.Apply().ExpectWarning("born patched")
		deploy("first")
		expectPod("first", patched)
		w.ExpectEmptyPlan()

		policy := policyName(w, "farrier_patch.batch")
		cluster.Delete(t, policyVersion, "MutatingAdmissionPolicyBinding", "", policy)
		w.Apply().ExpectChanges(harness.Changes{"farrier_patch.batch": driver.Update}).ExpectText("(policy binding missing)")
		deploy("second")
		expectPod("second", patched)

		w.Destroy()
		expectPolicy(t, cluster, policy, false)
		for _, name := range []string{"first", "second"} {
			expectPod(name, `[null, high, [{key: theirs}]]`)
		}
	})
}

func TestOwnersOfObjectsThatWereBornPatchedPlanNothing(t *testing.T) {
	t.Parallel()
	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		namespace := cluster.Namespace(t)
		w.Configf(`%s
resource "farrier_patch" "mode" {
  cluster        = "lab"
  api_version    = "v1"
  kind           = "ConfigMap"
  namespace      = %[2]q
  label_selector = "app"
  enforce        = true
  patch          = { data = { mode = "ours", added = "ours" }, metadata = { labels = { added = "ours" } } }
}
resource "farrier_config_map_v1" "typed" {
  cluster = "lab"
  metadata {
    namespace = %[2]q
    name      = "app"
    labels    = { app = "typed" }
  }
  data       = { mode = "theirs" }
  depends_on = [farrier_patch.mode]
}
resource "farrier_manifest" "plain" {
  cluster    = "lab"
  manifest   = { apiVersion = "v1", kind = "ConfigMap", metadata = { namespace = %[2]q, name = "plain", labels = { app = "plain" } }, data = { mode = "theirs" } }
  depends_on = [farrier_patch.mode]
}`, harness.Provider("lab", cluster), namespace)
		w.Apply()
		expectData(t, cluster, namespace, map[string]any{"mode": "ours", "added": "ours"})
		w.ExpectEmptyPlan()
	})
}

func TestAnEnforcedPatchTakesItsPolicyAlongToAnotherCluster(t *testing.T) {
	t.Parallel()
	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		provider := "provider \"farrier\" {\n" + harness.Cluster("lab", cluster) + harness.Cluster("alias", cluster) + harness.Cluster("other", other) + "}\n"
		configure := func(name string, on *sandbox.Sandbox) {
			w.Configf(`%s
resource "farrier_patch" "mode" {
  cluster        = %q
  api_version    = "v1"
  kind           = "ConfigMap"
  label_selector = "matches=nothing"
  enforce        = true
  patch          = { data = { mode = "ours" } }
}`, provider, name)
			w.Apply()
			expectPolicy(t, on, policyName(w, "farrier_patch.mode"), true)
		}
		configure("lab", cluster)
		configure("alias", cluster)
		configure("other", other)
		expectPolicy(t, cluster, policyName(w, "farrier_patch.mode"), false)
	})
}

func TestATaintedEnforcedPatchTakesItsPolicyWithIt(t *testing.T) {
	t.Parallel()
	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		namespace := configMap(t, "{mode: theirs}")
		w.Config(harness.Provider("lab", cluster) + patchOf(namespace, "mode", `enforce = true
  patch   = { data = { mode = "ours" } }
  wait { fields = { "data.ready" = "yes" } }`))
		mark := cluster.Mark(t)
		apply := w.Start("apply", "-auto-approve")
		apply.Await("the wait to begin", func() bool {
			return len(cluster.Since(t, mark).By(w.Agent).Where(func(r sandbox.Request) bool { return r.Verb == "watch" && r.Resource == "configmaps" })) > 0
		})
		apply.Interrupt()
		apply.Wait().ExpectError("data.ready")
		policy := policyName(w, "farrier_patch.mode")
		expectPolicy(t, cluster, policy, true)
		w.Destroy()
		expectPolicy(t, cluster, policy, false)
		expectData(t, cluster, namespace, map[string]any{"mode": "theirs"})
	})
}
