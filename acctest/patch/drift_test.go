package patch_test

import (
	"testing"

	"terraform-provider-farrier/acctest/harness"
)

func TestDriftIsShownWithoutItsSensitiveValues(t *testing.T) {
	t.Parallel()
	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		namespace := configMap(t, `{mode: slow}`)
		w.Config(harness.Provider("lab", cluster) + patchOf(namespace, "a", `patch = { data = tomap({ mode = "fast", pin = sensitive("ours-4711") }) }`))
		w.Apply()
		cluster.Patch(t, "v1", "ConfigMap", namespace, "app", `data: {mode: edited, pin: theirs-4711}`)
		if refresh := w.Apply("-refresh-only").ExpectText("data.mode", `"fast" -> "edited"`); refresh.Says("4711") {
			t.Errorf("a sensitive value is shown:\n%s", refresh.Text())
		}
		if plan := w.Plan().ExpectText(`"edited" -> "fast"`); plan.Says("4711") {
			t.Errorf("a sensitive value is shown:\n%s", plan.Text())
		}
	})
}

func TestDriftThatHealsLeavesTheState(t *testing.T) {
	t.Parallel()
	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		namespace := configMap(t, `{mode: slow}`)
		w.Config(harness.Provider("lab", cluster) + patchOf(namespace, "a", `patch = { data = tomap({ mode = "fast", pin = sensitive("ours-4711") }) }`))
		w.Apply()
		cluster.Patch(t, "v1", "ConfigMap", namespace, "app", `data: {mode: edited, pin: theirs-4711}`)
		w.Apply("-refresh-only")
		cluster.Patch(t, "v1", "ConfigMap", namespace, "app", `data: {mode: fast, pin: ours-4711}`)
		w.ExpectEmptyPlan()
	})
}
