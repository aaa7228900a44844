package typed_test

import (
	"strings"
	"testing"

	"terraform-provider-farrier/acctest/harness"
)

func TestAfterAMoveFarrierOwnsWhatWasConfiguredAndNothingElse(t *testing.T) {
	t.Parallel()
	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		ns := lab.Namespace(t)
		w.Var("ns", ns)
		const first, second = "env { name = \"FIRST\" }\n", "env { name = \"SECOND\" }\n"
		w.Config(hashicorp(lab) + asHashicorps(deployment("web", "replicas = 2", first+second)))
		w.Apply()
		lab.Patch(t, "apps/v1", "Deployment", ns, "web", `{"metadata": {"labels": {"theirs": "1"}}}`)
		w.Run("refresh") // hashicorp's state now has their label.
		web := func(path string) any { return field(t, lab, "apps/v1", "Deployment", ns, "web", path) }

		// The move also drops a variable.
		both := hashicorp(lab) + harness.Provider("lab", lab)
		w.Config(both + deployment("web", "replicas = 2", second) + `
moved {
  from = kubernetes_deployment_v1.web
  to   = farrier_deployment_v1.web
}`)
		w.Apply()
		expect(t, "env", web("spec.template.spec.containers.0.env"), []any{map[string]any{"name": "SECOND"}})
		expect(t, "labels", web("metadata.labels"), map[string]any{"team": "a", "theirs": "1"})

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

func TestAMoveLeavesWriteOnlyDataThatARevisionPins(t *testing.T) {
	t.Parallel()
	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		ns := lab.Namespace(t)
		w.Var("ns", ns)
		password := w.Canary("password")
		const pinned = "data_wo = { password = var.password }\n data_wo_revision = 1"
		w.Config(hashicorp(lab) + secret("kubernetes", "pinned", pinned))
		w.Apply()

		// The password is fresh on every run.
		w.Canary("password")
		w.Config(hashicorp(lab) + harness.Provider("lab", lab) + secret("farrier", "pinned", pinned) + `
moved {
  from = kubernetes_secret_v1.pinned
  to   = farrier_secret_v1.pinned
}`)
		w.Plan().Apply()
		expect(t, "password", field(t, lab, "v1", "Secret", ns, "pinned", "data.password"), encoded(password))
		w.ExpectEmptyPlan()
	})
}

func asHashicorps(config string) string {
	return strings.NewReplacer("farrier_", "kubernetes_", `cluster          = "lab"`, "").Replace(config)
}
