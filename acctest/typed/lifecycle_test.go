package typed_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"terraform-provider-farrier/acctest/driver"
	"terraform-provider-farrier/acctest/harness"
	"terraform-provider-farrier/acctest/sandbox"
)

func expect(t *testing.T, what string, got, want any) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

// field reads a live object at a dotted path.
func field(t *testing.T, cluster *sandbox.Sandbox, apiVersion, kind, namespace, name, path string) any {
	t.Helper()
	object := cluster.Get(t, apiVersion, kind, namespace, name)
	if object == nil {
		t.Fatalf("there is no %s %s/%s", kind, namespace, name)
	}
	return driver.Instance{Attributes: object.Object}.Get(strings.Split(path, ".")...)
}

// deployment gives a Deployment that does not wait, with more lines for its spec and for its container.
func deployment(name, spec, container string) string {
	return fmt.Sprintf(`
resource "farrier_deployment_v1" %[1]q {
  cluster          = "lab"
  wait_for_rollout = false
  metadata {
    name      = %[1]q
    namespace = var.ns
    labels    = { team = "a" }
  }
  spec {
    %[2]s
    selector { match_labels = { app = %[1]q } }
    template {
      metadata { labels = { app = %[1]q } }
      spec {
        container {
          name  = "app"
          image = "example.com/app:1"
          %[3]s
        }
      }
    }
  }
}
`, name, spec, container)
}

func TestDriftIsRepairedAndWhatOthersAddIsLeftAlone(t *testing.T) {
	t.Parallel()
	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		ns := lab.Namespace(t)
		w.Var("ns", ns)
		w.Config(harness.Provider("lab", lab) + deployment("edited", "replicas = 2", `resources { limits = { cpu = "0.5" } }`) +
			deployment("shared", "", "") + `
resource "farrier_config_map" "deleted" {
  cluster = "lab"
  metadata {
    generate_name = "deleted-"
    namespace     = var.ns
  }
}

resource "farrier_network_policy" "closed" {
  cluster = "lab"
  metadata {
    name      = "closed"
    namespace = var.ns
  }
  spec {
    policy_types = ["Ingress"]
    pod_selector {}
  }
}

resource "farrier_role" "widened" {
  cluster = "lab"
  metadata {
    name      = "widened"
    namespace = var.ns
  }
  rule {
    api_groups = [""]
    resources  = ["pods"]
    verbs      = ["get"]
  }
}

resource "farrier_ingress" "old_style" {
  cluster = "lab"
  metadata {
    name      = "old-style"
    namespace = var.ns
  }
  spec {
    backend {
      service_name = "web"
      service_port = 80
    }
    rule {
      http {
        path {
          backend {
            service_name = "api"
            service_port = "http"
          }
        }
      }
    }
  }
}`)
		w.Apply()
		generated, _ := w.Attr("farrier_config_map.deleted", "metadata", "0", "name").(string)
		expect(t, "id", w.Attr("farrier_config_map.deleted", "id"), ns+"/"+generated)
		expect(t, "replicas read back", w.Attr("farrier_deployment_v1.shared", "spec", "0", "replicas"), "1")

		lab.Delete(t, "v1", "ConfigMap", ns, generated)
		lab.Patch(t, "apps/v1", "Deployment", ns, "edited", `{"metadata": {"labels": {"team": "b", "theirs": "1"}}, "spec": {"replicas": 5}}`)
		lab.Patch(t, "networking.k8s.io/v1", "NetworkPolicy", ns, "closed", `{"spec": {"ingress": [{}]}}`)
		lab.Patch(t, "networking.k8s.io/v1", "Ingress", ns, "old-style", `{"spec": {"defaultBackend": {"service": {"port": {"number": 81}}}}}`)
		lab.Patch(t, "rbac.authorization.k8s.io/v1", "Role", ns, "widened",
			`{"rules": [{"apiGroups": [""], "resources": ["pods"], "verbs": ["get"]}, {"apiGroups": [""], "resources": ["secrets"], "verbs": ["get"]}]}`)
		if _, err := lab.Kubectl(t, "-n", ns, "patch", "deployment", "shared", "-p", `{
			"metadata": {"labels": {"theirs": "1"}, "annotations": {"theirs": "1"}},
			"spec": {"replicas": 7, "template": {"metadata": {"annotations": {"restarted": "now"}},
				"spec": {"containers": [{"name": "sidecar", "image": "example.com/proxy"}]}}}}`); err != nil {
			t.Fatal(err)
		}

		changes := harness.Changes{
			"farrier_deployment_v1.edited": harness.Update, "farrier_network_policy.closed": harness.Update,
			"farrier_role.widened": harness.Update, "farrier_ingress.old_style": harness.Update, "farrier_config_map.deleted": harness.Update,
		}
		w.ExpectPlan(changes, "-refresh=false")
		changes["farrier_config_map.deleted"] = harness.Create
		w.Apply().ExpectChanges(changes).ExpectText(`replicas = "5" -> "2"`, `"team" = "b" -> "a"`, `service_port = "81" -> "80"`)
		w.ExpectEmptyPlan()

		expect(t, "labels", field(t, lab, "apps/v1", "Deployment", ns, "edited", "metadata.labels"), map[string]any{"team": "a", "theirs": "1"})
		expect(t, "replicas", field(t, lab, "apps/v1", "Deployment", ns, "edited", "spec.replicas"), int64(2))
		expect(t, "rules", field(t, lab, "networking.k8s.io/v1", "NetworkPolicy", ns, "closed", "spec.ingress"), nil)
		expect(t, "port", field(t, lab, "networking.k8s.io/v1", "Ingress", ns, "old-style", "spec.rules.0.http.paths.0.backend.service.port.name"), "http")
		expect(t, "replicas read back", w.Attr("farrier_deployment_v1.shared", "spec", "0", "replicas"), "7")
		expect(t, "spelling", w.Attr("farrier_deployment_v1.edited", "spec", "0", "template", "0", "spec", "0", "container", "0", "resources", "0", "limits", "cpu"), "0.5")
	})
}

func TestAChangeIsMadeInPlaceUnlessTheServerForbidsIt(t *testing.T) {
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

resource "farrier_config_map_v1" "frozen" {
  cluster   = "lab"
  immutable = true
  metadata {
    name      = "frozen"
    namespace = var.ns
  }
  data = { changed = var.changed }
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
}

resource "farrier_persistent_volume_claim_v1" "shrunk" {
  cluster          = "lab"
  wait_until_bound = false
  metadata {
    name      = "shrunk"
    namespace = var.ns
  }
  spec {
    access_modes = ["ReadWriteOnce"]
    resources { requests = { storage = var.changed ? "1Gi" : "2Gi" } }
  }
}`
	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		ns := lab.Namespace(t)
		sandbox.Eventually(t, "the default service account", func() bool { return lab.Get(t, "v1", "ServiceAccount", ns, "default") != nil })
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
			"farrier_config_map_v1.frozen": harness.Replace, "farrier_job_v1.rerun": harness.Replace,
			"farrier_persistent_volume_claim_v1.shrunk": harness.Replace,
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

func TestMistakesAreFoundBeforeApply(t *testing.T) {
	t.Parallel()
	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		w.Var("ns", lab.Namespace(t))
		w.Config(harness.Provider("lab", lab) + deployment("web", `replicas = "many"`, `
          resources { limits = { cpu = "fast" } }
          env { name = "TWICE" }
          env { name = "TWICE" }`) + `
resource "farrier_secret_v1" "it" {
  cluster = "lab"
  metadata { labels = { "not a key" = "a" } }
  data        = { both = "a" }
  binary_data = { both = "YQ==", bad = "!" }
  timeouts { create = "soon" }
}`)
		result := w.Try("validate")
		for _, phrase := range []string{
			"spec.replicas must be a whole number", `container[0].resources.limits has an entry "cpu" that must be a Kubernetes quantity`,
			"env appears twice with the same name (TWICE)", "metadata.name or generate_name must be set", `has an entry "not a key"`,
			`binary_data and data both have the key "both"`, `has an entry "bad" that must be base64`, "timeouts.create must be",
		} {
			result.ExpectError(phrase)
		}

		w.Config(harness.Provider("lab", lab) + deployment("web", "", `image_pull_policy = "Sometimes"`))
		w.PlanError("imagePullPolicy", `"Always"`)
	})
}
