package typed_test

import (
	"strings"
	"testing"

	"terraform-provider-farrier/acctest/harness"
)

func TestAnEditThatTheServerRefusesIsPlannedWithAWarning(t *testing.T) {
	t.Parallel()
	const pod = `
resource "farrier_pod_v1" "it" {
  cluster      = "lab"
  target_state = ["Pending"]
  metadata {
    name      = "it"
    namespace = var.ns
  }
  spec {
    active_deadline_seconds         = var.deadline
    automount_service_account_token = false
    container {
      name  = "app"
      image = "example.com/app:1"
    }
  }
}`
	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		w.Var("ns", lab.Namespace(t))
		w.Var("deadline", 600)
		w.Config(harness.Provider("lab", lab) + pod)
		w.Apply()

		w.Var("deadline", 900)
		w.ExpectPlan(harness.Changes{"farrier_pod_v1.it": harness.Update}).ExpectWarning("The server refuses this change of Pod", "-replace")
	})
}

func TestAQuantityInAnotherFormIsPlannedWhileItsContainerMovesDownTheList(t *testing.T) {
	t.Parallel()
	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		w.Var("ns", lab.Namespace(t))
		config := harness.Provider("lab", lab) + deployment("web", "", `resources { limits = { cpu = "500m" } }`)
		w.Config(config)
		w.Apply()

		w.Config(strings.NewReplacer("500m", "0.5", "        container {", "container {\nname = \"first\"\nimage = \"first\"\n}\ncontainer {").Replace(config))
		w.ExpectPlan(harness.Changes{"farrier_deployment_v1.web": harness.Update})
	})
}

func TestATypoInASelectorReplacesNothing(t *testing.T) {
	t.Parallel()
	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		w.Var("ns", lab.Namespace(t))
		config := harness.Provider("lab", lab) + deployment("web", "", "")
		w.Config(config)
		w.Apply()

		w.Config(strings.Replace(config, `match_labels = { app = "web" }`, `match_labels = { app = "wbe" }`, 1))
		w.PlanError("`selector` does not match template `labels`")
	})
}

func TestIgnoredChangesAreNotWrittenAlongWithAnother(t *testing.T) {
	t.Parallel()
	const (
		ignoring = `wait_for_rollout = false
  lifecycle {
    ignore_changes = [metadata[0].labels, spec[0].replicas, spec[0].min_ready_seconds, spec[0].template[0].spec[0].container[0].image]
  }`
		front = `
resource "farrier_env" "it" {
  cluster     = "lab"
  api_version = "apps/v1"
  kind        = "Deployment"
  container   = "app"
  metadata {
    name      = farrier_deployment_v1.web.metadata[0].name
    namespace = var.ns
  }
  env {
    name  = "IGNORED"
    value = var.n
  }
  env {
    name  = "FOLLOWED"
    value = var.n
  }
  lifecycle { ignore_changes = [env[0].value] }
}`
	)
	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		ns := lab.Namespace(t)
		w.Var("ns", ns)
		w.Var("n", 1)
		w.Config(harness.Provider("lab", lab) + front + strings.NewReplacer("wait_for_rollout = false", ignoring, `team = "a"`, "team = var.n").
			Replace(deployment("web", "replicas = var.n\nmin_ready_seconds = var.n\nrevision_history_limit = var.n", "")))
		w.Apply()
		lab.Patch(t, "apps/v1", "Deployment", ns, "web", `{spec: {replicas: 5}}`)
		if _, err := lab.Kubectl(t, "set", "image", "-n", ns, "deployment/web", "app=theirs"); err != nil {
			t.Fatal(err)
		}
		w.Var("n", 2)
		w.Apply()
		const container = "spec.template.spec.containers.0."
		for path, want := range map[string]any{
			"metadata.labels.team": "1", "spec.replicas": int64(5), "spec.minReadySeconds": int64(1), container + "image": "theirs", container + "env.0.value": "1",
			"spec.revisionHistoryLimit": int64(2), container + "env.1.value": "2",
		} {
			expect(t, path, field(t, lab, "apps/v1", "Deployment", ns, "web", path), want)
		}
		w.ExpectEmptyPlan()
	})
}
