package patch_test

import (
	"testing"

	"terraform-provider-farrier/acctest/harness"
)

func expectNoCompanion(t *testing.T, namespace string) {
	t.Helper()
	if left := cluster.List(t, "v1", "Secret", namespace); len(left) > 0 {
		t.Errorf("the companion is left: %v", left)
	}
}

func TestAWriteOnlyValueWithoutAVersionIsWrittenWhenItChanges(t *testing.T) {
	t.Parallel()
	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		namespace := configMap(t, `{stable: theirs}`)
		// The patch is partly unknown in the first plan.
		w.Config(harness.Provider("lab", cluster) + `
resource "terraform_data" "nothing" { input = "" }` +
			patchOf(namespace, "stable", `patch_wo = { data = { stable = "${var.stable}${terraform_data.nothing.output}" } }`))
		w.Canary("stable")
		w.Apply()
		before := w.Attr("farrier_patch.stable", "revision")
		w.ExpectEmptyPlan()

		stable := w.Canary("stable")
		w.Apply()
		expectData(t, cluster, namespace, map[string]any{"stable": stable})
		if w.Attr("farrier_patch.stable", "revision") == before {
			t.Error("the revision did not change with the value")
		}

		w.Destroy()
		expectData(t, cluster, namespace, map[string]any{"stable": "theirs"})
		expectNoCompanion(t, namespace)
	})
}

func TestAWriteOnlyValueWithAVersionIsWrittenOnlyForANewVersion(t *testing.T) {
	t.Parallel()
	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		namespace := configMap(t, `{stable: theirs}`)
		// The patch is partly unknown in the first plan, and again when its plain part changes.
		w.Config(harness.Provider("lab", cluster) + `
resource "terraform_data" "plain" { input = var.plain }` +
			patchOf(namespace, "fresh", "patch = { data = { plain = terraform_data.plain.output } }\npatch_wo = yamlencode({ data = { fresh = var.fresh } })\npatch_wo_version = var.generation"))
		w.Var("plain", "a")
		w.Var("generation", "1")
		fresh := w.Canary("fresh")
		revision := func() any { return w.Attr("farrier_patch.fresh", "revision") }
		w.Apply()
		first := revision()

		w.Canary("fresh")
		w.ExpectEmptyPlan()

		w.Var("plain", "b")
		w.Apply()
		expectData(t, cluster, namespace, map[string]any{"stable": "theirs", "fresh": fresh, "plain": "b"})
		if revision() != first {
			t.Errorf("the revision went from %v to %v under the same version", first, revision())
		}

		fresh = w.Canary("fresh")
		w.Var("generation", "2")
		w.Apply().ExpectChanges(harness.Changes{"farrier_patch.fresh": harness.Update})
		expectData(t, cluster, namespace, map[string]any{"stable": "theirs", "fresh": fresh, "plain": "b"})
		if revision() == first {
			t.Error("the revision did not change with the version")
		}

		w.Destroy()
		expectData(t, cluster, namespace, map[string]any{"stable": "theirs"})
		expectNoCompanion(t, namespace)
	})
}

func TestTwoPatchesOfOneObjectKeepTheirWriteOnlyValuesApart(t *testing.T) {
	t.Parallel()
	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		namespace := configMap(t, `{stable: theirs}`)
		w.Config(harness.Provider("lab", cluster) +
			patchOf(namespace, "stable", `patch_wo = { data = { stable = var.stable } }`) +
			patchOf(namespace, "fresh", "patch_wo = { data = { fresh = var.fresh } }\npatch_wo_version = var.generation"))
		w.Var("generation", "1")
		stable := w.Canary("stable")
		w.Canary("fresh")
		w.Apply()

		fresh := w.Canary("fresh")
		w.Var("generation", "2")
		w.Apply().ExpectChanges(harness.Changes{"farrier_patch.fresh": harness.Update})
		expectData(t, cluster, namespace, map[string]any{"stable": stable, "fresh": fresh})

		w.Destroy()
		expectData(t, cluster, namespace, map[string]any{"stable": "theirs"})
		expectNoCompanion(t, namespace)
	})
}
