package typed_test

import (
	"crypto/rand"
	"fmt"
	"strings"
	"testing"

	"terraform-provider-farrier/acctest/harness"
	"terraform-provider-farrier/acctest/tools"
)

func kubectl(t *testing.T, ns string, commands ...string) {
	t.Helper()
	for _, command := range commands {
		if _, err := lab.Kubectl(t, append([]string{"-n", ns}, strings.Fields(command)...)...); err != nil {
			t.Fatal(err)
		}
	}
}

func TestImportingWhatKubectlMadeRestartsNoPod(t *testing.T) {
	t.Parallel()
	harness.RunUnderEach(t, func(t *testing.T, w *harness.Workspace) {
		ns := lab.Namespace(t)
		w.Var("ns", ns)
		kubectl(t, ns,
			"create deployment web --image=example.com/app:1", "label deployment web theirs=1", "rollout restart deployment web",
			"create configmap settings --from-literal=mode=fast", "label configmap settings theirs=1",
		)
		before := field(t, lab, "apps/v1", "Deployment", ns, "web", "spec")

		// OpenTofu has no import by identity.
		settings := fmt.Sprintf(`id = "cluster=lab,%s/settings"`, ns)
		if w.CLI == tools.Terraform {
			settings = fmt.Sprintf(`identity = { cluster = "lab", namespace = %q, name = "settings" }`, ns)
		}
		config := harness.Provider("lab", lab) + deployment("web", "", "") + `
resource "farrier_config_map_v1" "settings" {
  cluster = "lab"
  metadata {
    name      = "settings"
    namespace = var.ns
  }
  data = { mode = "fast" }
}
`
		w.Config(config + fmt.Sprintf(`
import {
  to = farrier_deployment_v1.web
  id = "cluster=lab,%s/web"
}

import {
  to = farrier_config_map_v1.settings
  %s
}`, ns, settings))
		w.Apply()
		expect(t, "spec", field(t, lab, "apps/v1", "Deployment", ns, "web", "spec"), before)
		expect(t, "labels", field(t, lab, "apps/v1", "Deployment", ns, "web", "metadata.labels"), map[string]any{"team": "a", "theirs": "1"})
		expect(t, "annotations of what needed no update", field(t, lab, "v1", "ConfigMap", ns, "settings", "metadata.annotations"), nil)
		w.ExpectEmptyPlan()
	})
}

func TestImportingASecretStoresNoneOfItsData(t *testing.T) {
	t.Parallel()
	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		ns, password := lab.Namespace(t), rand.Text()
		w.Var("ns", ns)
		w.Secret("password", password)
		kubectl(t, ns, "create secret generic login --from-literal=password="+password)
		w.Config(harness.Provider("lab", lab) + secret("farrier", "login", "data_wo = { password = var.password }"))
		w.Import("farrier_secret_v1.login", "cluster=lab,"+ns+"/login")
		w.Plan().Apply()
		w.ExpectEmptyPlan()
	})
}

func TestAnImportIDWithoutItsNamespaceIsRefused(t *testing.T) {
	t.Parallel()
	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		w.Var("ns", lab.Namespace(t))
		w.Config(harness.Provider("lab", lab) + secret("farrier", "login", ""))
		w.Try("import", "farrier_secret_v1.login", "cluster=lab,login").ExpectError("cluster=NAME,NAMESPACE/NAME")
	})
}
