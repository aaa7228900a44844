package typed_test

import (
	"testing"

	"terraform-provider-farrier/acctest/harness"
)

func TestDriftIsShownAndRepaired(t *testing.T) {
	t.Parallel()
	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		ns := lab.Namespace(t)
		w.Var("ns", ns)
		w.Config(harness.Provider("lab", lab) + deployment("edited", "replicas = 2", `resources { limits = { cpu = "0.5" } }`) + `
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

		lab.Delete(t, "v1", "ConfigMap", ns, generated)
		lab.Patch(t, "apps/v1", "Deployment", ns, "edited", `{"metadata": {"labels": {"team": "b", "theirs": "1"}}, "spec": {"replicas": 5}}`)
		lab.Patch(t, "networking.k8s.io/v1", "NetworkPolicy", ns, "closed", `{"spec": {"ingress": [{}]}}`)
		lab.Patch(t, "networking.k8s.io/v1", "Ingress", ns, "old-style", `{"spec": {"defaultBackend": {"service": {"port": {"number": 81}}}}}`)
		lab.Patch(t, "rbac.authorization.k8s.io/v1", "Role", ns, "widened",
			`{"rules": [{"apiGroups": [""], "resources": ["pods"], "verbs": ["get"]}, {"apiGroups": [""], "resources": ["secrets"], "verbs": ["get"]}]}`)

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
		expect(t, "spelling", w.Attr("farrier_deployment_v1.edited", "spec", "0", "template", "0", "spec", "0", "container", "0", "resources", "0", "limits", "cpu"), "0.5")
	})
}

func TestWhatOthersAddIsNoDrift(t *testing.T) {
	t.Parallel()
	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		ns := lab.Namespace(t)
		w.Var("ns", ns)
		w.Config(harness.Provider("lab", lab) + deployment("shared", "", ""))
		w.Apply()
		expect(t, "replicas read back", w.Attr("farrier_deployment_v1.shared", "spec", "0", "replicas"), "1")

		if _, err := lab.Kubectl(t, "-n", ns, "patch", "deployment", "shared", "-p", `{
			"metadata": {"labels": {"theirs": "1"}, "annotations": {"theirs": "1"}},
			"spec": {"replicas": 7, "template": {"metadata": {"annotations": {"restarted": "now"}},
				"spec": {"containers": [{"name": "sidecar", "image": "example.com/proxy"}]}}}}`); err != nil {
			t.Fatal(err)
		}
		w.ExpectPlan(nil, "-refresh=false")
		w.Apply().ExpectChanges(nil)
		w.ExpectEmptyPlan()
		expect(t, "replicas read back", w.Attr("farrier_deployment_v1.shared", "spec", "0", "replicas"), "7")
	})
}
