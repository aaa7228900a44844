package patch_test

import (
	"testing"

	"terraform-provider-farrier/acctest/harness"
)

func TestMistakesInTheArgumentsAreNamedAtPlan(t *testing.T) {
	t.Parallel()
	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		namespace, provider := configMap(t, `{mode: slow}`), harness.Provider("lab", cluster)
		w.Config(provider +
			patchOf(namespace, "empty", "") +
			patchOf(namespace, "both", "patch = {}\nlabel_selector = \"a=b\"") +
			patchOf(namespace, "list", `patch = [{ op = "remove", path = "/data" }]`) +
			patchOf(namespace, "text", `patch = "a: 1\n---\nb: 2"`) +
			patchOf(namespace, "word", "patch = {}\non_destroy = \"delete\""))
		w.PlanError("set patch, patch_wo or both", "exactly one of name and label_selector", `type = "json"`, "one document is expected", `"revert", "keep"`)
	})
}

func TestAnUnknownFieldIsNamedAtPlan(t *testing.T) {
	t.Parallel()
	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		namespace, provider := configMap(t, `{mode: slow}`), harness.Provider("lab", cluster)
		w.Config(provider + patchOf(namespace, "typo", `patch = { dota = { mode = "fast" } }`))
		w.PlanError(`unknown field "dota"`)
	})
}

func TestTheSecondPatchOfOneFieldIsRefused(t *testing.T) {
	t.Parallel()
	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		namespace, provider := configMap(t, `{mode: slow}`), harness.Provider("lab", cluster)
		w.Config(provider + patchOf(namespace, "a", `patch = { data = { mode = "a" } }`) + patchOf(namespace, "b", `patch = { data = { mode = "b" } }`))
		w.ApplyError("data.mode", "force_conflicts")
		if saved := w.State().Addresses(); len(saved) != 1 {
			t.Errorf("the state has %v", saved)
		}
		w.Destroy()
		expectData(t, cluster, namespace, map[string]any{"mode": "slow"})
	})
}
