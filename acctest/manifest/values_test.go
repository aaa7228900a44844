package manifest_test

import (
	"fmt"
	"testing"

	"terraform-provider-farrier/acctest/harness"
	"terraform-provider-farrier/acctest/sandbox"
)

func TestAServiceThatIsNoLongerHeadlessIsReplaced(t *testing.T) {
	t.Parallel()
	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		ns := lab.Namespace(t)
		w.Config(harness.Provider("lab", lab) + core("Service", ns, "web", `spec = { ports = [{ port = 80 }], clusterIP = "None" }`, ""))
		w.Apply()
		w.Config(harness.Provider("lab", lab) + core("Service", ns, "web", `spec = { ports = [{ port = 80 }] }`, ""))
		w.Apply().ExpectChanges(harness.Changes{"farrier_manifest.web": harness.Replace})
		expect(t, "whether it is headless", sandbox.Field(lab.Get(t, "v1", "Service", ns, "web"), "spec", "clusterIP") == "None", false)
	})
}

func TestAValueThatKubectlSetsOverOurSourceIsNamedAndRepaired(t *testing.T) {
	t.Parallel()
	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		ns := lab.Namespace(t)
		w.Configf(harness.Provider("lab", lab)+`
resource "farrier_manifest" "web" {
  cluster         = "lab"
  computed_fields = ["spec.template.spec.containers[*].image"]
  manifest        = <<-YAML
    {apiVersion: apps/v1, kind: Deployment, metadata: {name: manifest, namespace: %[1]s}, spec: {replicas: 0, selector: {matchLabels: {a: a}},
     template: {metadata: {labels: {a: a}}, spec: {containers: [{name: app, image: ours,
       env: [{name: A, valueFrom: {fieldRef: {fieldPath: metadata.name}}}]}]}}}}
  YAML
}
resource "farrier_deployment_v1" "web" {
  cluster          = "lab"
  wait_for_rollout = false
  metadata {
    name      = "typed"
    namespace = %[1]q
  }
  spec {
    replicas = 0
    selector {
      match_labels = { b = "b" }
    }
    template {
      metadata {
        labels = { b = "b" }
      }
      spec {
        container {
          name  = "app"
          image = "ours"
          env {
            name = "A"
            value_from {
              field_ref {
                field_path = "metadata.name"
              }
            }
          }
        }
      }
    }
  }
}`, ns)
		w.Apply()
		kubectl := func(args ...string) string {
			output, err := lab.Kubectl(t, append([]string{"-n", ns}, args...)...)
			if err != nil {
				t.Fatal(err, output)
			}
			return output
		}
		kubectl("set", "env", "deployments", "--all", "A=theirs")
		kubectl("set", "image", "deployment/manifest", "app=theirs")

		w.Apply().ExpectText("Fields of other managers will be removed", "env[name=A].value (kubectl-set)")
		for name, image := range map[string]string{"manifest": "theirs", "typed": "ours"} {
			const shown = "jsonpath={..containers[0].image},{..env[0].value},{..env[0].valueFrom.fieldRef.fieldPath}"
			expect(t, "the container of "+name, kubectl("get", "deployment", name, "-o", shown), fmt.Sprint(image, ",,metadata.name"))
		}
		w.ExpectEmptyPlan()
	})
}
