package typed_test

import (
	"testing"

	"terraform-provider-farrier/acctest/harness"
)

func TestAChangeThatTheServerAllowsIsMadeInPlace(t *testing.T) {
	t.Parallel()
	const rest = `
resource "farrier_service_v1" "exposed" {
  cluster = "lab"
  metadata {
    name      = "exposed"
    namespace = var.ns
  }
  spec {
    type = var.changed ? "NodePort" : null
    port { port = 80 }
  }
}

resource "farrier_config_map_v1" "dependent" {
  cluster = "lab"
  metadata {
    name      = "dependent"
    namespace = var.ns
  }
  data = { ip = farrier_service_v1.exposed.spec[0].cluster_ip }
}

resource "farrier_pod_v1" "labelled" {
  cluster      = "lab"
  target_state = ["Pending"]
  metadata {
    name      = "labelled"
    namespace = var.ns
    labels    = { changed = var.changed }
  }
  spec {
    toleration { key = "spot" }
    container {
      name  = "app"
      image = "example.com/app:1"
      resources { limits = { memory = var.changed ? "1024Mi" : "1Gi" } }
    }
  }
}`
	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		ns := lab.Namespace(t)
		w.Var("ns", ns)
		w.Var("changed", false)
		w.Config(harness.Provider("lab", lab) + rest + deployment("web", "replicas = 3", `
          image_pull_policy = "Always"
          env { name = "GOES" }`))
		w.Apply()
		ip := w.Attr("farrier_service_v1.exposed", "spec", "0", "cluster_ip")

		w.Var("changed", true)
		w.Config(harness.Provider("lab", lab) + rest + deployment("web", `strategy { type = "Recreate" }`, ""))
		w.Apply().ExpectChanges(harness.Changes{
			"farrier_deployment_v1.web": harness.Update, "farrier_service_v1.exposed": harness.Update, "farrier_pod_v1.labelled": harness.Update,
		})
		w.ExpectEmptyPlan()

		web := func(path string) any { return field(t, lab, "apps/v1", "Deployment", ns, "web", "spec."+path) }
		expect(t, "replicas that are no longer configured", web("replicas"), int64(3))
		expect(t, "strategy", web("strategy"), map[string]any{"type": "Recreate"})
		expect(t, "env", web("template.spec.containers.0.env"), nil)
		expect(t, "pull policy", web("template.spec.containers.0.imagePullPolicy"), "IfNotPresent")
		expect(t, "cluster IP", field(t, lab, "v1", "Service", ns, "exposed", "spec.clusterIP"), ip)
		port, _ := field(t, lab, "v1", "Service", ns, "exposed", "spec.ports.0.nodePort").(int64)
		expect(t, "node port", w.Attr("farrier_service_v1.exposed", "spec", "0", "port", "0", "node_port"), float64(port))
	})
}

func TestAChangeThatTheServerForbidsIsAReplacement(t *testing.T) {
	t.Parallel()
	const resources = `
resource "farrier_config_map_v1" "frozen" {
  cluster   = "lab"
  immutable = true
  metadata {
    name      = "frozen"
    namespace = var.ns
  }
  data = { changed = var.changed }
}

resource "farrier_job_v1" "rerun" {
  cluster             = "lab"
  wait_for_completion = false
  metadata {
    name      = "rerun"
    namespace = var.ns
  }
  spec {
    template {
      metadata {}
      spec {
        container {
          name  = "app"
          image = "example.com/app:1"
          dynamic "env" {
            for_each = farrier_config_map_v1.frozen.metadata[0].uid == "" ? [] : ["KNOWN_LATER"]
            content { name = env.value }
          }
        }
      }
    }
  }
}`
	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		w.Var("ns", lab.Namespace(t))
		w.Var("changed", false)
		w.Config(harness.Provider("lab", lab) + resources)
		w.Apply()

		w.Var("changed", true)
		w.Apply().ExpectChanges(harness.Changes{
			"farrier_config_map_v1.frozen": harness.Replace, "farrier_job_v1.rerun": harness.Replace,
		})
		w.ExpectEmptyPlan()
	})
}
