package manifest_test

import (
	"fmt"
	"testing"

	"terraform-provider-farrier/acctest/harness"
)

// configureWaits gives an adopted and an owned ConfigMap that wait for var.pattern, and returns their namespace.
func configureWaits(t *testing.T, w *harness.Workspace) string {
	t.Helper()
	ns := lab.Namespace(t)
	lab.Apply(t, fmt.Sprintf("{apiVersion: v1, kind: ConfigMap, metadata: {name: adopted, namespace: %s}, data: {a: theirs}}", ns))
	// A map matches no pattern, which fails a wait without any timeout.
	const wait = "wait {\n fields = { data = var.pattern }\n}"
	w.Config(harness.Provider("lab", lab) + core("ConfigMap", ns, "adopted", `data = { a = "ours" }`, "adopt = true\n"+wait) +
		core("ConfigMap", ns, "owned", `data = { a = "ours" }`, wait))
	return ns
}

func expectDestroyGivesBackWhatWasAdopted(t *testing.T, w *harness.Workspace, ns string) {
	t.Helper()
	w.Destroy()
	expect(t, "the adopted data", dataOf(t, lab, "ConfigMap", ns, "adopted"), fields{"a": "theirs"})
	expect(t, "the owned ConfigMap", uidOf(t, lab, ns, "owned"), nil)
}

func TestACreateWhoseWaitFailedIsReplacedAndLosesNoOriginal(t *testing.T) {
	t.Parallel()
	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		ns := configureWaits(t, w)
		w.Var("pattern", "never")
		w.ApplyError("data is a map")
		w.Var("pattern", "*")
		w.Apply().ExpectChanges(harness.Changes{"farrier_manifest.adopted": harness.Replace, "farrier_manifest.owned": harness.Replace})
		expectDestroyGivesBackWhatWasAdopted(t, w, ns)
	})
}

func TestAnUpdateWhoseWaitFailedIsPlannedAgainAndLosesNoOriginal(t *testing.T) {
	t.Parallel()
	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		ns := configureWaits(t, w)
		w.Var("pattern", "*")
		w.Apply()

		w.Var("pattern", "never")
		w.ApplyError("data is a map")
		w.ExpectPlan(harness.Changes{"farrier_manifest.adopted": harness.Update, "farrier_manifest.owned": harness.Update})
		expectDestroyGivesBackWhatWasAdopted(t, w, ns)
	})
}
