package manifest_test

import (
	"fmt"
	"testing"

	"terraform-provider-farrier/acctest/harness"
	"terraform-provider-farrier/acctest/sandbox"
	"terraform-provider-farrier/acctest/tools"
)

func TestGeneratedConfigurationPlansClean(t *testing.T) {
	t.Parallel()
	harness.RunUnderEach(t, func(t *testing.T, w *harness.Workspace) {
		ns, secret := lab.Namespace(t), sandbox.Name("secret")
		w.Forbid(secret)
		for _, args := range [][]string{
			{"create", "deployment", "a", "--image=a", "--port=80"},
			{"create", "secret", "generic", "a", "--from-literal=key=" + secret, "--save-config"},
			{"create", "configmap", "a", "--from-literal=text=${a}\n%{b}"},
		} {
			if output, err := lab.Kubectl(t, append(args, "--namespace", ns)...); err != nil {
				t.Fatal(err, output)
			}
		}
		byID := func(name, id string) string {
			return fmt.Sprintf("import {\n to = farrier_manifest.%s\n id = \"cluster=lab,%s\"\n}\n", name, id)
		}
		config := harness.Provider("lab", lab) +
			byID("deployment", "apiVersion=apps/v1,kind=Deployment,name=a,namespace="+ns) +
			byID("secret", "apiVersion=v1,kind=Secret,name=a,namespace="+ns) +
			byID("namespace", "apiVersion=v1,kind=Namespace,name="+ns)
		if w.CLI == tools.Terraform {
			config += fmt.Sprintf(`import {
  to       = farrier_manifest.map
  identity = { cluster = "lab", api_version = "v1", kind = "ConfigMap", namespace = %q, name = "a" }
}`, ns)
		} else {
			config += byID("map", "apiVersion=v1,kind=ConfigMap,name=a,namespace="+ns)
		}
		w.Config(config)

		requests := w.Requests(lab, func() {
			w.Run("plan", "-generate-config-out=generated.tf").ExpectWarning("Secret imported without its data")
			w.Apply().ExpectText("4 imported, 0 added, 0 changed, 0 destroyed")
		})
		expect(t, "the writes", len(requests.Writes()), 0)
		expect(t, "the imported data", w.Attr("farrier_manifest.map", "manifest", "data"), fields{"text": "${a}\n%{b}"})
		w.ExpectEmptyPlan()
	})
}

func TestAMoveFromKubernetesManifestKeepsTheObjectAndTakesOverItsFields(t *testing.T) {
	t.Parallel()
	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		ns := lab.Namespace(t)
		providers := harness.Provider("lab", lab) + fmt.Sprintf("provider \"kubernetes\" {\n config_path = %q\n}\n", lab.KubeconfigPath)
		w.Configf(providers+`
resource "kubernetes_manifest" "a" {
  manifest = { apiVersion = "v1", kind = "ConfigMap", metadata = { name = "a", namespace = %q }, data = { a = "a", b = "b", c = "c" } }
}`, ns)
		w.Apply()
		uid := uidOf(t, lab, ns, "a")

		const moved = "moved {\n from = kubernetes_manifest.a\n to = farrier_manifest.a\n}\n"
		w.Config(providers + moved + core("ConfigMap", ns, "a", `data = { a = "changed", b = "b" }`, ""))
		w.Apply().ExpectText("0 added, 1 changed, 0 destroyed")
		expect(t, "the data", dataOf(t, lab, "ConfigMap", ns, "a"), fields{"a": "changed", "b": "b"})

		w.Config(providers + moved + core("ConfigMap", ns, "a", `data = { a = "changed" }`, ""))
		w.Apply()
		expect(t, "the data", dataOf(t, lab, "ConfigMap", ns, "a"), fields{"a": "changed"})
		expect(t, "the uid", w.Attr("farrier_manifest.a", "uid"), uid)
	})
}
