package typed_test

import (
	"crypto/rand"
	"fmt"
	"strings"
	"testing"

	"terraform-provider-farrier/acctest/harness"
	"terraform-provider-farrier/acctest/sandbox"
	"terraform-provider-farrier/acctest/tools"
)

func asHashicorps(config string) string {
	return strings.NewReplacer("farrier_", "kubernetes_", `cluster          = "lab"`, "").Replace(config)
}

func TestAfterAMoveFarrierOwnsWhatWasConfiguredAndNothingElse(t *testing.T) {
	t.Parallel()
	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		ns := lab.Namespace(t)
		w.Var("ns", ns)
		password := w.Canary("password")
		const pinned = "data_wo = { password = var.password }\n data_wo_revision = 1"
		const first, second = "env { name = \"FIRST\" }\n", "env { name = \"SECOND\" }\n"
		w.Config(hashicorp(lab) + asHashicorps(deployment("web", "replicas = 2", first+second)) + secret("kubernetes", "pinned", pinned))
		w.Apply()
		lab.Patch(t, "apps/v1", "Deployment", ns, "web", `{"metadata": {"labels": {"theirs": "1"}}}`)
		w.Run("refresh") // hashicorp's state now has their label.
		web := func(path string) any { return field(t, lab, "apps/v1", "Deployment", ns, "web", path) }

		// The password is fresh on every run, and the move also drops a variable.
		w.Canary("password")
		both := hashicorp(lab) + harness.Provider("lab", lab) + secret("farrier", "pinned", pinned)
		w.Config(both + deployment("web", "replicas = 2", second) + `
moved {
  from = kubernetes_deployment_v1.web
  to   = farrier_deployment_v1.web
}

moved {
  from = kubernetes_secret_v1.pinned
  to   = farrier_secret_v1.pinned
}`)
		w.Plan().Apply()
		expect(t, "env", web("spec.template.spec.containers.0.env"), []any{map[string]any{"name": "SECOND"}})
		expect(t, "labels", web("metadata.labels"), map[string]any{"team": "a", "theirs": "1"})
		expect(t, "password", field(t, lab, "v1", "Secret", ns, "pinned", "data.password"), encoded(password))

		// An alias is a move too.
		w.Config(both + strings.NewReplacer("_v1", "", `labels    = { team = "a" }`, "").Replace(deployment("web", "", "")) + `
moved {
  from = farrier_deployment_v1.web
  to   = farrier_deployment.web
}`)
		w.Apply().ExpectChanges(harness.Changes{"farrier_deployment.web": harness.Update})
		expect(t, "env", web("spec.template.spec.containers.0.env"), nil)
		expect(t, "labels", web("metadata.labels"), map[string]any{"theirs": "1"})
		expect(t, "replicas", web("spec.replicas"), int64(2))
		w.ExpectEmptyPlan()
	})
}

func TestImportingWhatKubectlMadeRestartsNoPodAndReadsNoSecret(t *testing.T) {
	t.Parallel()
	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		ns, password := lab.Namespace(t), rand.Text()
		w.Var("ns", ns)
		w.Secret("password", password)
		for _, command := range []string{
			"create deployment web --image=example.com/app:1", "label deployment web theirs=1", "rollout restart deployment web",
			"create configmap settings --from-literal=mode=fast", "label configmap settings theirs=1",
			"create secret generic login --from-literal=password=" + password,
		} {
			if _, err := lab.Kubectl(t, append([]string{"-n", ns}, strings.Fields(command)...)...); err != nil {
				t.Fatal(err)
			}
		}
		before := field(t, lab, "apps/v1", "Deployment", ns, "web", "spec")

		// OpenTofu has no import by identity.
		settings := fmt.Sprintf(`id = "cluster=lab,%s/settings"`, ns)
		if w.CLI == tools.Terraform {
			settings = fmt.Sprintf(`identity = { cluster = "lab", namespace = %q, name = "settings" }`, ns)
		}
		config := harness.Provider("lab", lab) + deployment("web", "", "") + secret("farrier", "login", "data_wo = { password = var.password }") + `
resource "farrier_config_map_v1" "settings" {
  cluster = "lab"
  metadata {
    name      = "settings"
    namespace = var.ns
  }
  data = { mode = "fast" }
}
`
		w.Config(config)
		w.Try("import", "farrier_secret_v1.login", "cluster=lab,login").ExpectError("cluster=NAME,NAMESPACE/NAME")
		w.Import("farrier_secret_v1.login", "cluster=lab,"+ns+"/login")
		w.Config(config + fmt.Sprintf(`
import {
  to = farrier_deployment_v1.web
  id = "cluster=lab,%s/web"
}

import {
  to = farrier_config_map_v1.settings
  %s
}`, ns, settings))
		w.Plan().Apply()
		expect(t, "spec", field(t, lab, "apps/v1", "Deployment", ns, "web", "spec"), before)
		expect(t, "labels", field(t, lab, "apps/v1", "Deployment", ns, "web", "metadata.labels"), map[string]any{"team": "a", "theirs": "1"})
		expect(t, "annotations of what needed no update", field(t, lab, "v1", "ConfigMap", ns, "settings", "metadata.annotations"), nil)
		w.ExpectEmptyPlan()
	})
}

func TestAnAdoptedObjectGetsBackWhatItHad(t *testing.T) {
	t.Parallel()
	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		ns := lab.Namespace(t)
		w.Var("ns", ns)
		if _, err := lab.Kubectl(t, "-n", ns, "create", "deployment", "web", "--image=example.com/app:1"); err != nil {
			t.Fatal(err)
		}
		lab.Apply(t, fmt.Sprintf("{apiVersion: v1, kind: Secret, metadata: {name: login, namespace: %s}, stringData: {user: old, kept: kept}}", ns))
		before := lab.Get(t, "apps/v1", "Deployment", ns, "web")

		w.Config(harness.Provider("lab", lab) + deployment("web", "replicas = 4", ""))
		w.ApplyError("already exists", "adopt = true")

		w.Config(harness.Provider("lab", lab) + strings.Replace(deployment("web", "replicas = 4", ""), "metadata {", "adopt = true\n metadata {", 1) +
			secret("farrier", "login", "adopt = true\n data = { user = \"new\" }"))
		w.Apply()
		expect(t, "replicas", field(t, lab, "apps/v1", "Deployment", ns, "web", "spec.replicas"), int64(4))
		expect(t, "template", field(t, lab, "apps/v1", "Deployment", ns, "web", "spec.template"), sandbox.Field(before, "spec", "template"))
		expect(t, "data", field(t, lab, "v1", "Secret", ns, "login", "data"), map[string]any{"user": encoded("new"), "kept": encoded("kept")})
		w.ExpectEmptyPlan()

		w.Destroy()
		expect(t, "the Deployment", content(lab.Get(t, "apps/v1", "Deployment", ns, "web")), content(before))
		expect(t, "data", field(t, lab, "v1", "Secret", ns, "login", "data"), map[string]any{"user": encoded("old"), "kept": encoded("kept")})
	})
}
