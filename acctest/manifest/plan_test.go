package manifest_test

import (
	"fmt"
	"strings"
	"testing"

	"terraform-provider-farrier/acctest/harness"
	"terraform-provider-farrier/acctest/sandbox"
)

// readOnlyProvider reaches the lab as a user who may read everything, and write nothing.
func readOnlyProvider(t *testing.T, w *harness.Workspace) string {
	t.Helper()
	reader := lab.User(t, sandbox.Rule{Group: "*", Resources: []string{"*"}, Verbs: []string{"get", "list"}})
	return fmt.Sprintf("provider \"farrier\" {\n cluster {\n cluster_name = \"lab\"\n config_path = %q\n }\n}\n",
		w.WriteFile("reader.kubeconfig", lab.Kubeconfig(reader.Token)))
}

// web is a Deployment with further arguments. Its label, replicas and image are HCL expressions.
func web(ns, label, replicas, image, arguments string) string {
	return fmt.Sprintf(`
resource "farrier_manifest" "web" {
  cluster = "lab"
  manifest = {
    apiVersion = "apps/v1", kind = "Deployment", metadata = { name = "web", namespace = %[1]q }
    spec = {
      replicas = %[3]s
      selector = { matchLabels = { app = %[2]s } }
      template = { metadata = { labels = { app = %[2]s } }, spec = { containers = [{ name = "app", image = %[4]s }] } }
    }
  }
  %[5]s
}
`, ns, label, replicas, image, arguments)
}

func expectTimes(t *testing.T, result harness.Result, phrase string, times int) {
	t.Helper()
	if got := strings.Count(strings.Join(strings.Fields(result.Text()), " "), phrase); got != times {
		t.Fatalf("%q is there %d times, want %d:\n%s", phrase, got, times, result.Text())
	}
}

func TestAReadOnlyPlanShowsAReplacementAndItsFieldAndSaysOnceWhatItDidNotCheck(t *testing.T) {
	t.Parallel()
	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		ns := lab.Namespace(t)
		w.Config(harness.Provider("lab", lab) + web(ns, `"a"`, "1", `"app:1"`, ""))
		w.Apply()

		reader, changed := readOnlyProvider(t, w), web(ns, `"b"`, "1", `"app:1"`, "")
		w.Config(reader + changed + core("ConfigMap", ns, "misspelt", `dta = {}`, ""))
		w.PlanError(`unknown field "dta"`)

		w.Config(reader + changed + core("ConfigMap", ns, "new", `data = {}`, ""))
		plan := w.ExpectPlan(harness.Changes{"farrier_manifest.web": harness.Replace, "farrier_manifest.new": harness.Create})
		plan.ExpectWarning("cannot change spec.selector of Deployment", "may not write it")
		for _, planned := range plan.JSON().ResourceChanges {
			if planned.Name == "web" {
				expect(t, "the places that force it", planned.Change.ReplacePaths, []any{[]any{"manifest", "spec", "selector"}})
			}
		}
		expectTimes(t, plan.Result, "Not fully checked", 1)
		expectTimes(t, plan.Result, "similar warning", 0)
		expectTimes(t, plan.Result, "already exists", 0)
	})
}

func TestAPlanWarnsOfAnObjectThatExistsAndShowsWhatAnAdoptionOverwrites(t *testing.T) {
	t.Parallel()
	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		ns := lab.Namespace(t)
		lab.Apply(t, fmt.Sprintf(`{apiVersion: apps/v1, kind: Deployment, metadata: {name: web, namespace: %s}, spec: {replicas: 5,
			selector: {matchLabels: {app: a}}, template: {metadata: {labels: {app: a}}, spec: {containers: [{name: app, image: theirs}]}}}}`, ns))
		lab.Apply(t, fmt.Sprintf("{apiVersion: v1, kind: ConfigMap, metadata: {name: taken, namespace: %s}}", ns))
		w.Config(harness.Provider("lab", lab) + web(ns, `"a"`, "2", `sensitive("unlisted")`, "adopt = true") + core("ConfigMap", ns, "taken", "", ""))
		plan := w.Plan()
		plan.ExpectWarning("spec.replicas = 5", `.image = "theirs"`, "taken already exists").ExpectText("+ replicas = 2")
		expectTimes(t, plan.Result, "unlisted", 0)
	})
}

func TestAReplacementIsNotToldThatItsOwnObjectExists(t *testing.T) {
	t.Parallel()
	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		ns := lab.Namespace(t)
		w.Config(harness.Provider("lab", lab) + core("ConfigMap", ns, "tainted", "", "") + core("ConfigMap", ns, "asked", "", ""))
		w.Apply()
		w.Run("taint", "farrier_manifest.tainted")
		w.Apply("-replace=farrier_manifest.asked").
			ExpectChanges(harness.Changes{"farrier_manifest.tainted": harness.Replace, "farrier_manifest.asked": harness.Replace}).ExpectNoWarnings()
	})
}

func TestAPlanFailsOnABuiltInKindThatIsTurnedOffAndWarnsOnceOfASecretsPlainData(t *testing.T) {
	t.Parallel()
	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		ns := lab.Namespace(t)
		w.Config(harness.Provider("lab", lab) + core("Secret", ns, "plain", `stringData = { a = "hunter2" }`, "") +
			core("Secret", ns, "hidden", `data = null`, `manifest_wo = { stringData = { a = "b" } }`) + `
resource "farrier_manifest" "off" {
  cluster  = "lab"
  manifest = { apiVersion = "internal.apiserver.k8s.io/v1alpha1", kind = "StorageVersion", metadata = { name = "a" } }
}`)
		result := w.Run("validate").ExpectWarning("Secret data in manifest", "manifest_wo")
		expectTimes(t, result, "similar warning", 0)
		expectTimes(t, result, "hunter2", 0)
		w.PlanError("StorageVersion", "--runtime-config").ExpectWarning("Secret data in manifest")
	})
}

func TestAnUpdateLeavesNothingUnknownWithoutCause(t *testing.T) {
	t.Parallel()
	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		ns := lab.Namespace(t)
		w.Config(harness.Provider("lab", lab) + web(ns, `"a"`, "1", "var.round", "") +
			core("Secret", ns, "versioned", `stringData = { a = var.round }`, "manifest_wo = { stringData = { b = \"b\" } }\nmanifest_wo_version = 1"))
		w.Var("round", "a")
		w.Apply()
		revision := w.Attr("farrier_manifest.versioned", "revision")

		w.Var("round", "b")
		plan := w.ExpectPlan(harness.Changes{"farrier_manifest.web": harness.Update, "farrier_manifest.versioned": harness.Update})
		expectTimes(t, plan.Result, "known after apply", 0)
		// What the plan has promised holds although the cluster has moved on.
		lab.Patch(t, "apps/v1", "Deployment", ns, "web/status", "{status: {replicas: 7}}")
		plan.Apply()
		expect(t, "the revision", w.Attr("farrier_manifest.versioned", "revision"), revision)
		expect(t, "the data", dataOf(t, lab, "Secret", ns, "versioned"), fields{"a": "Yg==", "b": "Yg=="})
	})
}

func TestARetryAfterAFailedWaitSaysThatItWaitsAgain(t *testing.T) {
	t.Parallel()
	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		ns := lab.Namespace(t)
		// A map matches no pattern, which fails a wait without any timeout.
		w.Config(harness.Provider("lab", lab) + core("ConfigMap", ns, "slow", `data = { a = "a" }`, "wait {\n fields = { data = var.pattern }\n}"))
		w.Var("pattern", "*")
		w.Apply()
		w.Var("pattern", "never")
		w.ApplyError("data is a map")
		w.ApplyError("data is a map").ExpectWarning("waits again")
	})
}
