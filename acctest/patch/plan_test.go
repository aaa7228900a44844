package patch_test

import (
	"fmt"
	"strings"
	"testing"

	"terraform-provider-farrier/acctest/harness"
	"terraform-provider-farrier/acctest/sandbox"
)

// label makes ConfigMaps with the label group=GROUP.
func label(t *testing.T, namespace, group string, names ...string) {
	t.Helper()
	for _, name := range names {
		cluster.Apply(t, fmt.Sprintf("{apiVersion: v1, kind: ConfigMap, metadata: {name: %s, namespace: %s, labels: {group: %s}}}", name, namespace, group))
	}
}

// patchOfGroup is a farrier_patch of those ConfigMaps, named as their group.
func patchOfGroup(namespace, group, arguments string) string {
	return strings.Replace(patchOf(namespace, group, arguments), `name        = "app"`, `label_selector = "group=`+group+`"`, 1)
}

func expectSilence(t *testing.T, result harness.Result, phrases ...string) {
	t.Helper()
	for _, phrase := range phrases {
		if result.Says(phrase) {
			t.Errorf("the output says %q:\n%s", phrase, result.Text())
		}
	}
}

const fast = `patch = { data = { mode = "fast" } }`

func TestANewPatchNamesItsTargetsOrSaysThatThereAreNone(t *testing.T) {
	t.Parallel()
	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		ns := cluster.Namespace(t)
		label(t, ns, "few", "a", "b")
		for i := range 23 {
			label(t, ns, "many", fmt.Sprintf("m%02d", i))
		}
		w.Config(harness.Provider("lab", cluster) + `resource "terraform_data" "late" {}` +
			patchOfGroup(ns, "few", `patch = { data = { mode = terraform_data.late.id } }`) +
			patchOfGroup(ns, "many", fast) + patchOfGroup(ns, "none", fast) + patchOf(ns, "missing", fast) + fmt.Sprintf(`
resource "farrier_labels" "missing" {
  cluster     = "lab"
  api_version = "v1"
  kind        = "Service"
  metadata {
    name      = "web"
    namespace = %q
  }
  labels = { a = "b" }
}`, ns))
		plan := w.Plan().ExpectWarning(
			"put the patch on 2 ConfigMap objects: "+ns+"/a, "+ns+"/b.",
			"put the patch on 23 ConfigMap objects: "+ns+"/m00,", ns+"/m19, (and 3 more).",
			"matching group=none. Apply patches only what matches by then",
			"has no ConfigMap "+ns+"/app. A patch never creates its target, so apply waits",
			"has no Service "+ns+"/web.")
		expectSilence(t, plan, "m20")
	})
}

func TestTheTargetsOfManyNewPatchesDoNotBuryThePlan(t *testing.T) {
	t.Parallel()
	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		missing := strings.Replace(patchOf("default", "a", "count = 30\n"+fast), `"app"`, `"absent-${count.index}"`, 1)
		w.Config(harness.Provider("lab", cluster) + missing + patchOf(configMap(t, `{mode: slow}`), "found", fast))
		plan := w.Plan().ExpectText("more similar warnings")
		if shown := len(plan.Warnings()); shown < 11 || shown > 12 {
			t.Errorf("want ten warnings and the start of the rest, got %d:\n%s", shown, plan.Text())
		}
	})
}

func TestAnUpdateShowsOnlyTheTargetsThatChangeAndASavedPlanOutlivesOthers(t *testing.T) {
	t.Parallel()
	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		ns := cluster.Namespace(t)
		label(t, ns, "web", "stays", "leaves")
		w.Config(harness.Provider("lab", cluster) + patchOfGroup(ns, "web", fast))
		w.Apply()

		label(t, ns, "web", "joins")
		label(t, ns, "other", "leaves")
		plan := w.Plan()
		plan.ExpectWarning("on 1 ConfigMap object: "+ns+"/joins.", "off 1 ConfigMap object: "+ns+"/leaves.", "stays on 1 more")
		expectSilence(t, plan.Result, "known after apply", ns+"/stays")

		label(t, ns, "web", "late")
		plan.Apply()
		mode := func() any { return sandbox.Field(cluster.Get(t, "v1", "ConfigMap", ns, "late"), "data", "mode") }
		if mode() != "fast" {
			t.Error("what came to match after the plan was not patched")
		}
		// Neither targets nor the selector leads to it.
		label(t, ns, "other", "late")
		w.Destroy("-refresh=false")
		if mode() != nil {
			t.Error("what the plan did not show was not reverted")
		}
	})
}

func TestAnUpdateKeepsAVersionedRevisionAndARefreshCatchesUpWithALaterWrite(t *testing.T) {
	t.Parallel()
	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		ns := configMap(t, `{mode: slow}`)
		w.Config(harness.Provider("lab", cluster) + patchOf(ns, "a", `
  patch            = { data = { mode = var.mode } }
  patch_wo         = { data = { pin = var.pin } }
  patch_wo_version = "1"`))
		pin := w.Canary("pin")
		w.Var("mode", "fast")
		w.Apply().ExpectNoWarnings()
		revision := w.Attr("farrier_patch.a", "revision")

		w.Var("mode", "faster")
		plan := w.Plan()
		expectSilence(t, plan.ExpectNoWarnings(), "known after apply")
		cluster.Patch(t, "v1", "ConfigMap", ns, "app", `data: {pin: edited}`)
		plan.Apply()
		expectData(t, cluster, ns, map[string]any{"mode": "faster", "pin": pin})

		w.Apply().ExpectChanges(harness.Changes{})
		if w.Attr("farrier_patch.a", "revision") == revision {
			t.Error("the revision does not show that the value was written again")
		}
	})
}

func TestDriftIsRepairedAlthoughNoArgumentTurnsOutToDiffer(t *testing.T) {
	t.Parallel()
	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		ns := configMap(t, `{mode: slow}`)
		w.Config(harness.Provider("lab", cluster) + `resource "terraform_data" "mode" { input = "fast" }` +
			patchOf(ns, "a", `patch = { data = { mode = terraform_data.mode.output } }`))
		w.Apply()
		for _, flags := range [][]string{{"-refresh=false"}, {"-refresh=false", "-replace=terraform_data.mode"}} {
			cluster.Patch(t, "v1", "ConfigMap", ns, "app", `data: {mode: edited}`)
			w.Apply(flags...)
			expectData(t, cluster, ns, map[string]any{"mode": "fast"})
		}
	})
}

func TestAPatchDisagreesWithOneThatStaysAndNotWithTheInstanceThatItReplaces(t *testing.T) {
	t.Parallel()
	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		ns := configMap(t, `{mode: slow}`)
		config := harness.Provider("lab", cluster) + patchOf(ns, "a", `
  type = "json"
  patch = [
    { op = "test", path = "/data/mode", value = "slow" },
    { op = "replace", path = "/data/mode", value = var.mode },
  ]`)
		w.Config(config)
		w.Var("mode", "fast")
		w.Apply()
		w.Config(config + patchOf(ns, "b", `patch = { data = { mode = "other" } }`))
		w.Plan().ExpectWarning("Two patches disagree")

		w.Config(config)
		w.Run("taint", "farrier_patch.a")
		w.Var("mode", "faster")
		w.Plan("-refresh=false").ExpectNoWarnings()
		w.Apply().ExpectChanges(harness.Changes{"farrier_patch.a": harness.Replace}).ExpectNoWarnings()
		expectData(t, cluster, ns, map[string]any{"mode": "faster"})
	})
}

func TestAReplacementIsJudgedWithoutWhatItsOldInstanceHasSet(t *testing.T) {
	t.Parallel()
	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		ns := configMap(t, `{mode: slow}`)
		// The server refuses a key that is in both maps.
		w.Config(harness.Provider("lab", cluster) + patchOf(ns, "a", `patch = { (var.map) = { key = "dGV4dA==" } }`))
		w.Var("map", "data")
		w.Apply()
		w.Var("map", "binaryData")
		w.Apply("-replace=farrier_patch.a").ExpectNoWarnings()
		expectData(t, cluster, ns, map[string]any{"mode": "slow"})
	})
}

func TestASecretsDataInAPlainPatchIsWarnedOf(t *testing.T) {
	t.Parallel()
	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		ns := cluster.Namespace(t)
		cluster.Apply(t, "{apiVersion: v1, kind: Secret, metadata: {name: app, namespace: "+ns+"}}")
		w.Config(harness.Provider("lab", cluster) + `resource "terraform_data" "late" {}` + strings.ReplaceAll(
			patchOf(ns, "late", `patch = { stringData = { a = terraform_data.late.id } }`)+
				patchOf(ns, "json", "type = \"json\"\n"+`patch = [{ op = "add", path = "/data/b", value = "Yg==" }]`)+
				patchOf(ns, "harmless", `patch = { data = { c = null }, metadata = { labels = { a = "b" } } }`)+
				patchOf(ns, "hidden", `patch_wo = { stringData = { d = "d" } }`),
			`"ConfigMap"`, `"Secret"`))
		plan := w.Run("plan", "-json")
		for _, line := range strings.Split(plan.Stdout, "\n") {
			isHarmless := strings.Contains(line, "farrier_patch.harmless") || strings.Contains(line, "farrier_patch.hidden")
			if isHarmless && strings.Contains(line, "Secret stored in the state") {
				t.Errorf("a needless warning: %s", line)
			}
		}
		if got := strings.Count(plan.Stdout, "Move the data to patch_wo"); got != 2 {
			t.Errorf("want two warnings, got %d:\n%s", got, plan.Text())
		}
	})
}

func TestAReadOnlyPlanRefusesWhatCanNeverApplyAndSaysOnceWhatItDidNotCheck(t *testing.T) {
	t.Parallel()
	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		ns := configMap(t, "{mode: slow}\nimmutable: true")
		reader := cluster.User(t, sandbox.Rule{Namespace: ns, Resources: []string{"configmaps"}, Verbs: []string{"get"}})
		provider := fmt.Sprintf(`
provider "farrier" {
  cluster {
    cluster_name = "lab"
    config_path  = %q
  }
}`, w.WriteFile("reader.yaml", cluster.Kubeconfig(reader.Token)))
		w.Config(provider + patchOf(ns, "typo", `patch = { dta = {} }`) + patchOf(ns, "sealed", fast))
		w.PlanError(`unknown field "dta"`, "the server cannot change data")

		w.Config(provider + patchOf(ns, "fine", "count = 3\n"+`patch = { metadata = { labels = { "a${count.index}" = "b" } } }`))
		if plan := w.Run("plan", "-json"); strings.Count(plan.Stdout, "may not write it") != 1 {
			t.Errorf("want one warning:\n%s", plan.Text())
		}
	})
}
