package typed_test

import (
	"fmt"
	"testing"

	"terraform-provider-farrier/acctest/harness"
)

func service(name, spec string) string {
	return fmt.Sprintf(`
resource "farrier_service_v1" %[1]q {
  cluster = "lab"
  metadata {
    name      = %[1]q
    namespace = var.ns
    labels    = { edit = var.edit }
  }
  spec {
    %[2]s
  }
}
`, name, spec)
}

const port80 = "port { port = 80 }\n"

func TestAServiceThatDropsNoneIsReplaced(t *testing.T) {
	t.Parallel()
	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		ns := inNewNamespace(t, w)
		w.Config(harness.Provider("lab", lab) + service("made", port80+`cluster_ip = "None"`))
		w.Apply()

		w.Config(harness.Provider("lab", lab) + service("made", port80))
		w.Apply().ExpectChanges(harness.Changes{"farrier_service_v1.made": harness.Replace})
		if field(t, lab, "v1", "Service", ns, "made", "spec.clusterIP") == "None" {
			t.Error("the Service is still headless")
		}
	})
}

func TestAHeadlessServiceThatIsImportedWithoutNoneStaysHeadless(t *testing.T) {
	t.Parallel()
	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		ns := inNewNamespace(t, w)
		lab.Apply(t, fmt.Sprintf("{apiVersion: v1, kind: Service, metadata: {name: imported, namespace: %s}, spec: {clusterIP: None, ports: [{port: 80}]}}", ns))
		w.Config(harness.Provider("lab", lab) + service("imported", port80) +
			fmt.Sprintf("import {\n to = farrier_service_v1.imported\n id = \"cluster=lab,%s/imported\"\n}\n", ns))
		w.Apply()
		w.ExpectEmptyPlan()
		expect(t, "the imported Service's address", field(t, lab, "v1", "Service", ns, "imported", "spec.clusterIP"), "None")
	})
}

func TestWhatOthersFilledInFollowsItsEntryWhenAListIsReordered(t *testing.T) {
	t.Parallel()
	lists := service("it", `type = "NodePort"
    dynamic "port" {
      for_each = var.names
      content {
        name = port.value
        port = { a = 81, b = 82, new = 80 }[port.value]
      }
    }`) + `
variable "names" { type = list(string) }

resource "farrier_role_binding_v1" "it" {
  cluster = "lab"
  metadata {
    name      = "it"
    namespace = var.ns
  }
  role_ref {
    api_group = "rbac.authorization.k8s.io"
    kind      = "Role"
    name      = "it"
  }
  dynamic "subject" {
    for_each = var.names
    content {
      kind = subject.value == "a" ? "User" : "ServiceAccount"
      name = subject.value
    }
  }
}

resource "farrier_limit_range_v1" "it" {
  cluster = "lab"
  metadata {
    name      = "it"
    namespace = var.ns
  }
  spec {
    dynamic "limit" {
      for_each = var.names
      content {
        type = { a = "Container", b = "Pod", new = "PersistentVolumeClaim" }[limit.value]
        max  = { (limit.value == "new" ? "storage" : "cpu") = 2 }
      }
    }
  }
}

resource "farrier_validating_webhook_configuration_v1" "it" {
  cluster = "lab"
  metadata { name = var.ns }
  dynamic "webhook" {
    for_each = var.names
    content {
      name                      = "${webhook.value}.example.com"
      admission_review_versions = ["v1"]
      side_effects              = "None"
      # Without a rule, it is never called.
      client_config {
        service {
          name      = "hook"
          namespace = var.ns
        }
      }
    }
  }
}`
	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		const admission, webhooks = "admissionregistration.k8s.io/v1", "ValidatingWebhookConfiguration"
		ns := inNewNamespace(t, w)
		w.Var("names", []string{"a", "b"})
		w.Config(harness.Provider("lab", lab) + lists)
		w.Apply()
		lab.Apply(t, fmt.Sprintf(`{apiVersion: %s, kind: %s, metadata: {name: %s}, webhooks: [
			{name: a.example.com, clientConfig: {caBundle: %s}}, {name: b.example.com, clientConfig: {caBundle: %s}}]}`,
			admission, webhooks, ns, encoded("a"), encoded("b")))
		nodePort := func(i string) any { return field(t, lab, "v1", "Service", ns, "it", "spec.ports."+i+".nodePort") }
		a, b := nodePort("0"), nodePort("1")

		w.Var("names", []string{"new", "b", "a"})
		w.Apply()
		expect(t, "the node ports", []any{nodePort("2"), nodePort("1")}, []any{a, b})
		for i, want := range []struct{ bundle, group, request any }{{}, {bundle: encoded("b")}, {encoded("a"), "rbac.authorization.k8s.io", "2"}} {
			at := fmt.Sprint(i)
			port, _ := nodePort(at).(int64)
			expect(t, "stored node port "+at, w.Attr("farrier_service_v1.it", "spec", "0", "port", at, "node_port"), float64(port))
			expect(t, "bundle "+at, field(t, lab, admission, webhooks, "", ns, "webhooks."+at+".clientConfig.caBundle"), want.bundle)
			expect(t, "stored group "+at, w.Attr("farrier_role_binding_v1.it", "subject", at, "api_group"), want.group)
			expect(t, "stored request "+at, w.Attr("farrier_limit_range_v1.it", "spec", "0", "limit", at, "default_request", "cpu"), want.request)
		}
		w.ExpectEmptyPlan()
	})
}
