package typed_test

import (
	"testing"

	"terraform-provider-farrier/acctest/harness"
)

func TestMistakesInTheArgumentsFailValidation(t *testing.T) {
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
	})
}

func TestAValueThatTheServerWouldRefuseIsNamedAtPlan(t *testing.T) {
	t.Parallel()
	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		w.Var("ns", lab.Namespace(t))
		w.Config(harness.Provider("lab", lab) + deployment("web", "", `image_pull_policy = "Sometimes"`))
		w.PlanError("imagePullPolicy", `"Always"`)
	})
}
