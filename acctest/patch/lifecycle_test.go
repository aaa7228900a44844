package patch_test

import (
	"fmt"
	"strings"
	"testing"

	"terraform-provider-farrier/acctest/harness"
	"terraform-provider-farrier/acctest/sandbox"
)

func TestWriteOnlyValuesFollowTheirVersionOrElseTheirValue(t *testing.T) {
	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		namespace := configMap(t, `{stable: theirs}`)
		// Both patches are partly unknown in the first plan, and the plain one again when it changes.
		w.Config(harness.Provider("lab", cluster) + `
resource "terraform_data" "nothing" { input = "" }
resource "terraform_data" "plain" { input = var.plain }` +
			patchOf(namespace, "stable", `patch_wo = { data = { stable = "${var.stable}${terraform_data.nothing.output}" } }`) +
			patchOf(namespace, "fresh", "patch = { data = { plain = terraform_data.plain.output } }\npatch_wo = yamlencode({ data = { fresh = var.fresh } })\npatch_wo_version = var.generation"))
		w.Var("plain", "a")
		w.Var("generation", "1")
		w.Canary("stable")
		fresh := w.Canary("fresh")
		revision := func(name string) any { return w.Attr("farrier_patch."+name, "revision") }
		w.Apply()
		first := revision("fresh")

		w.Canary("fresh")
		w.ExpectEmptyPlan()

		stable := w.Canary("stable")
		w.Var("plain", "b")
		before := revision("stable")
		w.Apply()
		expectData(t, cluster, namespace, map[string]any{"stable": stable, "fresh": fresh, "plain": "b"})
		if revision("stable") == before || revision("fresh") != first {
			t.Errorf("revisions went from %v and %v to %v and %v", before, first, revision("stable"), revision("fresh"))
		}

		fresh = w.Canary("fresh")
		w.Var("generation", "2")
		w.Apply().ExpectChanges(harness.Changes{"farrier_patch.fresh": harness.Update})
		expectData(t, cluster, namespace, map[string]any{"stable": stable, "fresh": fresh, "plain": "b"})
		if revision("fresh") == first {
			t.Error("the revision did not change with the version")
		}

		w.Destroy()
		expectData(t, cluster, namespace, map[string]any{"stable": "theirs"})
		if left := cluster.List(t, "v1", "Secret", namespace); len(left) > 0 {
			t.Errorf("the companion is left: %v", left)
		}
	})
}

func TestDriftKeepsSensitiveValuesHiddenAndLeavesTheStateWhenItHeals(t *testing.T) {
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
		cluster.Patch(t, "v1", "ConfigMap", namespace, "app", `data: {mode: fast, pin: ours-4711}`)
		w.ExpectEmptyPlan()
	})
}

func TestAFailedWaitLosesNoOriginalAndIsTriedAgain(t *testing.T) {
	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		namespace := configMap(t, `{mode: slow}`)
		w.Config(harness.Provider("lab", cluster) + patchOf(namespace, "a", `
  patch = { data = { mode = var.mode } }
  wait { fields = { "data.ready" = "^${var.mode}$" } }
  timeouts {
    create = var.limit
    update = var.limit
  }`))
		data := func(key string) any {
			return sandbox.Field(cluster.Get(t, "v1", "ConfigMap", namespace, "app"), "data", key)
		}
		ready := func(mode string) { cluster.Patch(t, "v1", "ConfigMap", namespace, "app", "data: {ready: "+mode+"}") }
		// An interrupt ends the wait as a timeout would, without depending on how fast the write was.
		interruptWait := func(mode string) {
			w.Var("mode", mode)
			apply := w.Start("apply", "-auto-approve")
			apply.Await("the patch", func() bool { return data("mode") == mode })
			apply.Interrupt()
			apply.Wait().ExpectError()
		}
		w.Var("limit", "5m")

		interruptWait("fast")
		ready("fast")
		w.Apply().ExpectText("is tainted")
		interruptWait("faster")
		ready("faster")
		w.Apply().ExpectChanges(harness.Changes{"farrier_patch.a": harness.Update})
		w.Destroy()
		expectData(t, cluster, namespace, map[string]any{"mode": "slow", "ready": "faster"})
	})
}

func TestMistakesAreNamed(t *testing.T) {
	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		namespace, provider := configMap(t, `{mode: slow}`), harness.Provider("lab", cluster)
		w.Config(provider +
			patchOf(namespace, "empty", "") +
			patchOf(namespace, "both", "patch = {}\nlabel_selector = \"a=b\"") +
			patchOf(namespace, "list", `patch = [{ op = "remove", path = "/data" }]`) +
			patchOf(namespace, "text", `patch = "a: 1\n---\nb: 2"`) +
			patchOf(namespace, "word", "patch = {}\non_destroy = \"delete\""))
		w.PlanError("set patch, patch_wo or both", "exactly one of name and label_selector", `type = "json"`, "one document is expected", `"revert", "keep"`)

		w.Config(provider + patchOf(namespace, "typo", `patch = { dota = { mode = "fast" } }`))
		w.PlanError(`unknown field "dota"`)

		w.Config(provider + patchOf(namespace, "a", `patch = { data = { mode = "a" } }`) + patchOf(namespace, "b", `patch = { data = { mode = "b" } }`))
		w.ApplyError("data.mode", "force_conflicts")
		if saved := w.State().Addresses(); len(saved) != 1 {
			t.Errorf("the state has %v", saved)
		}
		w.Destroy()
		expectData(t, cluster, namespace, map[string]any{"mode": "slow"})
	})
}

func TestAPatchMovesOnlyIfItsNewClusterIsAnother(t *testing.T) {
	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		namespace := configMap(t, `{mode: slow}`)
		other.Apply(t, fmt.Sprintf("apiVersion: v1\nkind: Namespace\nmetadata: {name: %[1]s}\n---\n"+
			"apiVersion: v1\nkind: ConfigMap\nmetadata: {name: app, namespace: %[1]s}\ndata: {mode: other}", namespace))
		provider := "provider \"farrier\" {\n" + harness.Cluster("lab", cluster) + harness.Cluster("alias", cluster) + harness.Cluster("other", other) + "}\n"
		resource := patchOf(namespace, "a", `patch = { data = { mode = "fast" } }`)
		w.Config(provider + `resource "terraform_data" "cluster" { input = var.cluster }` + strings.Replace(resource, `"lab"`, "terraform_data.cluster.output", 1))
		w.Var("cluster", "lab")
		w.Apply()

		w.Var("cluster", "alias")
		if writes := w.Requests(cluster, func() { w.Apply() }).Writes(); len(writes) > 0 {
			t.Errorf("respelling the cluster wrote: %v", writes)
		}

		provider = strings.Replace(provider, `"alias"`, `"renamed"`, 1)
		w.Config(provider + strings.Replace(resource, `"lab"`, `"renamed"`, 1))
		if renamed := w.Apply(); renamed.Says("Left behind") {
			t.Errorf("a renamed cluster counts as another:\n%s", renamed.Text())
		}

		w.Config(provider + strings.Replace(resource, `"lab"`, `"other"`, 1))
		w.Apply().ExpectWarning("Moving to another cluster")
		expectData(t, cluster, namespace, map[string]any{"mode": "slow"})
		expectData(t, other, namespace, map[string]any{"mode": "fast"})
		w.Destroy()
		expectData(t, other, namespace, map[string]any{"mode": "other"})
	})
}
