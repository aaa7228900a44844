package between_test

import (
	"fmt"
	"slices"
	"testing"

	"terraform-provider-farrier/acctest/harness"
	"terraform-provider-farrier/acctest/sandbox"
	"terraform-provider-farrier/acctest/tools"
)

// expectRestarts goes by the generations of the namespace's Deployments, in the order of their names.
func expectRestarts(t *testing.T, namespace string, want ...int64) {
	t.Helper()
	var got []int64
	for _, deployment := range cluster.List(t, "apps/v1", "Deployment", namespace) {
		got = append(got, deployment.GetGeneration()-1)
	}
	if !slices.Equal(got, want) {
		t.Errorf("the restarts are %v, want %v", got, want)
	}
}

func TestTheExampleRestartsADeploymentWhenItsSecretChangesAndAtNoOtherTime(t *testing.T) {
	t.Parallel()
	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		namespace := freshShop(t, w, "between-applies", "restart.tf")
		w.WriteFile("absent.tf", "")
		w.Var("kubeconfig_path", cluster.KubeconfigPath)
		cluster.Apply(t, workload("Deployment", namespace, "web"))
		w.Canary("db_password")
		w.Apply().ExpectNoWarnings()
		expectRestarts(t, namespace, 0)

		w.Canary("db_password")
		plan := w.Plan()
		plan.ExpectWarning("apply restarts Deployment " + namespace + "/web, if the triggers turn out to have changed")
		plan.Apply()
		expectRestarts(t, namespace, 1)

		w.Apply("-replace=farrier_restart.web")
		w.Destroy()
		expectRestarts(t, namespace, 1)
	})
}

func restartOf(namespace, more string) string {
	return fmt.Sprintf(`
resource "terraform_data" "trigger" {
  input            = var.trigger
  triggers_replace = var.noise
}
resource "farrier_restart" "shop" {
  cluster        = "lab"
  kind           = "Deployment"
  namespace      = %q
  label_selector = "app=shop"
  triggers       = { it = terraform_data.trigger.output }
  %s
}`, namespace, more)
}

func TestEachChangeOfTheTriggersRestartsOnceWhateverTheWaitDoes(t *testing.T) {
	t.Parallel()
	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		namespace := cluster.Namespace(t)
		cluster.Apply(t, workload("Deployment", namespace, "web"))
		report := func(status string) {
			cluster.Patch(t, "apps/v1", "Deployment", namespace, "web/status", `status: {observedGeneration: 9, `+status+`}`)
		}
		w.Config(harness.Provider("lab", cluster) + restartOf(namespace, ""))
		w.Var("trigger", "A")
		w.Var("noise", "1")
		w.Apply()

		// The triggers are unknown and turn out equal, and another argument changes.
		w.Config(harness.Provider("lab", cluster) + restartOf(namespace, "wait {}"))
		w.Var("noise", "2")
		w.Apply()
		expectRestarts(t, namespace, 0)

		report(`conditions: [{type: Progressing, status: "False", reason: ProgressDeadlineExceeded}]`)
		w.Var("trigger", "B")
		w.ApplyError("the rollout has failed", "restarts no workload a second time")
		w.ApplyError("the rollout has failed").ExpectWarning("Apply waits again")
		expectRestarts(t, namespace, 1)
		w.Var("trigger", "A")
		w.ApplyError("the rollout has failed")
		expectRestarts(t, namespace, 2)

		report(`conditions: [], replicas: 1, updatedReplicas: 1, readyReplicas: 1, availableReplicas: 1`)
		w.Apply().ExpectChanges(harness.Changes{"farrier_restart.shop": harness.Update})
		w.ExpectEmptyPlan()
		expectRestarts(t, namespace, 2)
	})
}

func TestARestartIsNoDriftAndNoConflictForWhoeverOwnsTheWorkload(t *testing.T) {
	t.Parallel()
	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		namespace := cluster.Namespace(t)
		cluster.Apply(t, workload("Deployment", namespace, "patched"))
		w.Configf(`%s
resource "farrier_manifest" "a" {
  cluster  = "lab"
  manifest = replace(%q, "image: app", "image: ${var.image}")
}
resource "farrier_deployment_v1" "a" {
  cluster          = "lab"
  wait_for_rollout = false
  metadata {
    name      = "typed"
    namespace = %[3]q
    labels    = { app = "shop" }
  }
  spec {
    selector { match_labels = { a = "b" } }
    template {
      metadata { labels = { a = "b" } }
      spec {
        container {
          name  = "app"
          image = var.image
        }
      }
    }
  }
}
resource "farrier_patch" "a" {
  cluster     = "lab"
  api_version = "apps/v1"
  kind        = "Deployment"
  namespace   = %[3]q
  name        = "patched"
  patch       = { spec = { template = { metadata = { annotations = { image = var.image } } } } }
}
%s`, harness.Provider("lab", cluster), workload("Deployment", namespace, "manifest"), namespace, restartOf(namespace, ""))
		w.Var("image", "first")
		w.Var("trigger", "A")
		w.Var("noise", "1")
		w.Apply()
		w.Var("trigger", "B")
		w.Apply()
		if _, err := cluster.Kubectl(t, "-n", namespace, "rollout", "restart", "deployment"); err != nil {
			t.Fatal(err)
		}
		w.ExpectEmptyPlan()

		// An owner that took the annotation off would restart the pods once more.
		id := func(name string) any {
			return sandbox.Field(cluster.Get(t, "apps/v1", "Deployment", namespace, name), "spec", "template", "metadata", "annotations", "farrier.io/restart")
		}
		want := id("typed")
		w.Var("image", "second")
		w.Apply().ExpectNoWarnings()
		w.Destroy("-target=farrier_patch.a")
		// Like Helm 4, kubectl applies on the server without force.
		manifest := w.WriteFile("patched.yaml", workload("Deployment", namespace, "patched"))
		if _, err := cluster.Kubectl(t, "apply", "--server-side", "--field-manager", sandbox.FieldManager, "-f", manifest); err != nil {
			t.Fatal(err)
		}
		for _, name := range []string{"manifest", "typed", "patched"} {
			if got := id(name); got == nil || got != want {
				t.Errorf("the restart of %s is %v, want %v", name, got, want)
			}
		}
	})
}

func TestTheActionRestartsAfterAnUpdateAndWhenItIsInvoked(t *testing.T) {
	t.Parallel()
	w := harness.New(t, tools.Terraform)
	namespace := freshShop(t, w, "actions/farrier_restart", "action.tf")
	w.Config(harness.Provider("prod", cluster))
	w.Var("mode", "first")
	w.Apply()
	invoke := []string{"apply", "-auto-approve", "-invoke=action.farrier_restart.web"}
	w.Try(invoke...).ExpectWarning("Nothing to restart").ExpectError("has no Deployment " + namespace + "/web to restart")

	cluster.Apply(t, workload("Deployment", namespace, "web"))
	w.Var("mode", "second")
	plan := w.Plan()
	plan.ExpectWarning("apply restarts Deployment " + namespace + "/web.")
	expectRestarts(t, namespace, 0)
	plan.Apply().ExpectText("Restarted Deployment " + namespace + "/web")
	expectRestarts(t, namespace, 1)

	cluster.Patch(t, "apps/v1", "Deployment", namespace, "web", "spec: {paused: true}") // That is a generation too.
	w.Run(invoke...).ExpectWarning("only when it is resumed").ExpectText("Action complete")
	expectRestarts(t, namespace, 3)
}
