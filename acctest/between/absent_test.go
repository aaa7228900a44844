package between_test

import (
	"fmt"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"terraform-provider-farrier/acctest/harness"
	"terraform-provider-farrier/acctest/sandbox"
)

func TestTheExampleKeepsADaemonSetAwayAndBringsItBack(t *testing.T) {
	t.Parallel()
	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		const address = "farrier_absent.aws_node"
		get := func() *unstructured.Unstructured {
			return cluster.Get(t, "apps/v1", "DaemonSet", "kube-system", "aws-node")
		}
		install := func() (image string) {
			image = sandbox.Name("image")
			w.Forbid(image)
			cluster.Apply(t, strings.Replace(workload("DaemonSet", "kube-system", "aws-node"), "image: app", "image: "+image, 1))
			return image
		}
		install()
		w.Example("between-applies")
		w.Var("kubeconfig_path", cluster.KubeconfigPath)
		w.Canary("db_password")
		only := "-target=" + address

		plan := w.ExpectPlan(harness.Changes{address: harness.Create}, only)
		plan.ExpectWarning(`Object will be deleted: DaemonSet kube-system/aws-node, on cluster "prod"`)
		plan.Apply()
		w.ExpectEmptyPlan(only)

		image := install()
		w.Apply(only).ExpectChanges(harness.Changes{address: harness.Update}).ExpectText(`- "exists"`, "replaces the earlier copy")
		if get() != nil {
			t.Error("the DaemonSet that came back is still there")
		}
		w.Destroy(only).ExpectWarning("Object will be restored")
		if !strings.Contains(fmt.Sprint(get()), image) {
			t.Errorf("the last DaemonSet is not back: %v", get())
		}
	})
}

func absentOf(label, namespace, more string) string {
	return fmt.Sprintf(`
resource "farrier_absent" %q {
  cluster     = "lab"
  api_version = "v1"
  kind        = "ConfigMap"
  namespace   = %q
  name        = "app"
  %s
}`, label, namespace, more)
}

func TestANewInstanceOfAnAbsenceNeverLetsTheObjectBack(t *testing.T) {
	t.Parallel()
	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		namespace := cluster.Namespace(t)
		provider := harness.Provider("lab", cluster)

		// The absence takes the place of the resource that has made the object, which then comes back by itself.
		w.Configf(`%s
resource "farrier_manifest" "app" {
  cluster  = "lab"
  manifest = { apiVersion = "v1", kind = "ConfigMap", metadata = { name = "app", namespace = %q } }
}`, provider, namespace)
		w.Apply()
		w.Config(provider + absentOf("app", namespace, "lifecycle { create_before_destroy = true }"))
		w.Apply()
		cluster.Apply(t, fmt.Sprintf(`{apiVersion: v1, kind: ConfigMap, metadata: {name: app, namespace: %s}, data: {mode: theirs}}`, namespace))
		w.Apply()

		requests := w.Requests(cluster, func() {
			w.Apply("-replace=farrier_absent.app")
			w.Run("taint", "farrier_absent.app")
			w.Apply()
		})
		if writes := requests.Writes().Where(func(r sandbox.Request) bool { return r.Resource == "configmaps" }); len(writes) > 0 {
			t.Errorf("the replacements have sent %v", writes)
		}

		w.Config(provider + absentOf("app", namespace, "") + `
data "farrier_secret_v1" "copy" {
  cluster = "lab"
  metadata {
    namespace = dirname(farrier_absent.app.saved_in)
    name      = basename(farrier_absent.app.saved_in)
  }
}`)
		w.PlanError("is Farrier's own record")
		w.Config(provider)
		w.Apply()
		if mode := sandbox.Field(cluster.Get(t, "v1", "ConfigMap", namespace, "app"), "data", "mode"); mode != "theirs" {
			t.Errorf("after the last destroy the mode is %v", mode)
		}
	})
}

func TestAnAbsenceThatWouldLoseDataFailsValidation(t *testing.T) {
	t.Parallel()
	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		w.Config(strings.Replace(absentOf("app", "default", ""), "ConfigMap", "PersistentVolumeClaim", 1))
		w.Try("validate").ExpectError("Data would be lost", "delete_data = true")
	})
}
