package manifest_test

import (
	"encoding/base64"
	"fmt"
	"testing"

	"terraform-provider-farrier/acctest/harness"
	"terraform-provider-farrier/acctest/sandbox"
)

// configureFiveObjects gives plain data as an object and as text, write-only data in a Secret and in a ConfigMap, and a
// ConfigMap that is kept on destroy. It returns the write-only password.
func configureFiveObjects(w *harness.Workspace, ns string) string {
	w.WriteFile("text.yaml", "\ufeff---\r\n# as Windows saves it\r\napiVersion: v1\r\nkind: ConfigMap\r\nmetadata:\r\n  name: text\r\n  namespace: "+ns+"\r\ndata:\r\n  mode: fast\r\n---\r\n")
	w.Config(harness.Provider("lab", lab) +
		core("ConfigMap", ns, "object", `data = tomap({ level = "info", gone = "soon", unset = null, quiet = sensitive("whispered") })`, "") +
		core("Secret", ns, "secret", `stringData = { user = "admin" }`, `manifest_wo = { stringData = { password = var.password } }`) +
		core("ConfigMap", ns, "hidden", "", `manifest_wo = jsonencode({ data = { password = var.password } })`) +
		core("ConfigMap", ns, "kept", "", `on_destroy = "keep"`) + `
resource "farrier_manifest" "text" {
  cluster  = "lab"
  manifest = file("text.yaml")
}`)
	return w.Canary("password")
}

func TestDriftIsShownFieldByFieldWithoutItsSecrets(t *testing.T) {
	t.Parallel()
	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		ns, intruded := lab.Namespace(t), sandbox.Name("intruded")
		encoded := base64.StdEncoding.EncodeToString([]byte(intruded))
		w.Forbid(intruded)
		password := configureFiveObjects(w, ns)
		w.Plan().Apply().ExpectWarning("Secret data in manifest")
		revision := w.Attr("farrier_manifest.secret", "revision")

		lab.Patch(t, "v1", "ConfigMap", ns, "kept", `{"metadata": {"annotations": {"cattle.io/status": "x"}}, "data": {"theirs": "x"}}`)
		lab.Patch(t, "v1", "ConfigMap", ns, "object", `{"data": {"level": "debug", "gone": null}}`)
		lab.Patch(t, "v1", "ConfigMap", ns, "text", `{"data": {"mode": "slow"}}`)
		lab.Patch(t, "v1", "ConfigMap", ns, "hidden", fmt.Sprintf(`{"data": {"password": %q}}`, intruded))
		lab.Patch(t, "v1", "Secret", ns, "secret", fmt.Sprintf(`{"data": {"user": %q, "password": %[1]q}}`, encoded))
		repair := w.Apply().ExpectChanges(harness.Changes{
			"farrier_manifest.object": harness.Update, "farrier_manifest.text": harness.Update,
			"farrier_manifest.secret": harness.Update, "farrier_manifest.hidden": harness.Update,
		}).ExpectText(`level = "debug" -> "info"`, `+ gone = "soon"`, "- mode: slow", "+ mode: fast", `- "data.user"`, `- "data.password"`)
		if repair.Says("whispered") || revision == w.Attr("farrier_manifest.secret", "revision") {
			t.Errorf("a sensitive value was shown, or the revision stayed %v:\n%s", revision, repair.Text())
		}
		expect(t, "the write-only data", dataOf(t, lab, "ConfigMap", ns, "hidden"), fields{"password": password})
		w.ExpectEmptyPlan()
	})
}

func TestAPlanWithoutChangesReadsEachObjectOnce(t *testing.T) {
	t.Parallel()
	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		ns := lab.Namespace(t)
		configureFiveObjects(w, ns)
		w.Apply()

		requests := w.Requests(lab, func() { w.ExpectEmptyPlan() }).In(ns)
		expect(t, "the reads of five objects and two companions, and the writes", []int{len(requests), len(requests.Writes())}, []int{7, 0})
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
