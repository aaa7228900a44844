package typed_test

import (
	"strings"
	"testing"

	"terraform-provider-farrier/acctest/harness"
)

// report writes an object's status as its controller would, once the apply has made it.
func report(t *testing.T, applying *harness.Command, apiVersion, kind, ns, name, status string) {
	t.Helper()
	applying.Await("the "+kind, func() bool { return lab.Get(t, apiVersion, kind, ns, name) != nil })
	lab.Patch(t, apiVersion, kind, ns, name+"/status", `{"status": `+status+`}`)
}

func TestCreateWaitsUntilEachObjectIsReady(t *testing.T) {
	t.Parallel()
	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		ns := lab.Namespace(t)
		w.Var("ns", ns)
		w.Config(harness.Provider("lab", lab) + `
resource "farrier_service_v1" "public" {
  cluster = "lab"
  metadata {
    name      = "public"
    namespace = var.ns
  }
  spec {
    type = "LoadBalancer"
    port { port = 80 }
  }
}

resource "farrier_pod_v1" "running" {
  cluster = "lab"
  metadata {
    name      = "running"
    namespace = var.ns
  }
  spec {
    container {
      name  = "app"
      image = "example.com/app:1"
    }
  }
}

resource "farrier_persistent_volume_claim_v1" "unbound" {
  cluster          = "lab"
  wait_until_bound = false
  metadata {
    name      = "unbound"
    namespace = var.ns
  }
  spec {
    access_modes       = ["ReadWriteOnce"]
    storage_class_name = ""
    resources { requests = { storage = "1Gi" } }
  }
}

output "address" {
  value = farrier_service_v1.public.status[0].load_balancer[0].ingress[0].ip
}`)
		applying := w.Start("apply", "-auto-approve")
		report(t, applying, "v1", "Service", ns, "public", `{"loadBalancer": {"ingress": [{"ip": "192.0.2.9"}]}}`)
		report(t, applying, "v1", "Pod", ns, "running", `{"phase": "Running"}`)
		applying.Wait().ExpectSuccess()
		expect(t, "the empty class", field(t, lab, "v1", "PersistentVolumeClaim", ns, "unbound", "spec.storageClassName"), "")
		expect(t, "address", w.Attr("farrier_service_v1.public", "status", "0", "load_balancer", "0", "ingress", "0", "ip"), "192.0.2.9")
		expect(t, "output", w.Output("address"), "192.0.2.9")
		w.ExpectEmptyPlan()
	})
}

func TestAJobThatFailsIsTainted(t *testing.T) {
	t.Parallel()
	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		ns := lab.Namespace(t)
		w.Var("ns", ns)
		w.Var("first", true)
		w.Config(harness.Provider("lab", lab) + `
resource "farrier_job_v1" "failing" {
  cluster             = "lab"
  wait_for_completion = var.first
  metadata {
    name      = "failing"
    namespace = var.ns
  }
  spec {
    template {
      metadata {}
      spec {
        container {
          name  = "app"
          image = "example.com/app:1"
        }
      }
    }
  }
}`)
		applying := w.Start("apply", "-auto-approve")
		report(t, applying, "batch/v1", "Job", ns, "failing", `{"startTime": "2026-01-01T00:00:00Z", "conditions": [
			{"type": "FailureTarget", "status": "True"}, {"type": "Failed", "status": "True", "message": "out of retries"}]}`)
		applying.Wait().ExpectError("Job "+ns+"/failing", "out of retries")

		w.Var("first", false)
		w.Apply().ExpectChanges(harness.Changes{"farrier_job_v1.failing": harness.Replace})
		w.ExpectEmptyPlan()
	})
}

func TestARolloutThatTimesOutIsPlannedAgain(t *testing.T) {
	t.Parallel()
	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		ns := lab.Namespace(t)
		w.Var("ns", ns)
		w.Var("first", true)
		w.Config(harness.Provider("lab", lab) + strings.Replace(deployment("web", "", `args = [var.first]`),
			"wait_for_rollout = false", `timeouts { update = "2s" }`, 1))
		applying := w.Start("apply", "-auto-approve")
		report(t, applying, "apps/v1", "Deployment", ns, "web", `{"observedGeneration": 1, "replicas": 1, "updatedReplicas": 1, "readyReplicas": 1, "availableReplicas": 1}`)
		applying.Wait().ExpectSuccess()

		// Nobody reports on the second rollout.
		w.Var("first", false)
		w.ApplyError("timeouts.update").ExpectChanges(harness.Changes{"farrier_deployment_v1.web": harness.Update})
		w.ExpectPlan(harness.Changes{"farrier_deployment_v1.web": harness.Update})
	})
}
