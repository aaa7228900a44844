package manifest_test

import (
	"encoding/base64"
	"fmt"
	"strings"
	"testing"

	"terraform-provider-farrier/acctest/harness"
	"terraform-provider-farrier/acctest/sandbox"
)

func TestDriftShowsFieldByFieldAndNoSecretDoes(t *testing.T) {
	t.Parallel()
	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		ns, password, intruded := lab.Namespace(t), w.Canary("password"), sandbox.Name("intruded")
		encoded := base64.StdEncoding.EncodeToString([]byte(intruded))
		w.Forbid(intruded)
		w.WriteFile("text.yaml", "\ufeff---\r\n# as Windows saves it\r\napiVersion: v1\r\nkind: ConfigMap\r\nmetadata:\r\n  name: text\r\n  namespace: "+ns+"\r\ndata:\r\n  mode: fast\r\n---\r\n")
		w.Config(harness.Provider("lab", lab) +
			core("ConfigMap", ns, "object", `data = tomap({ level = "info", gone = "soon", unset = null, quiet = sensitive("whispered") })`, "") +
			core("Secret", ns, "secret", `stringData = { user = "admin" }`, `manifest_wo = { stringData = { password = var.password } }`) +
			core("ConfigMap", ns, "hidden", "", `manifest_wo = jsonencode({ data = { password = var.password } })`) +
			core("ConfigMap", ns, "kept", "", `on_destroy = "keep"`) + `
resource "farrier_manifest" "text" {
  cluster  = "lab"
  manifest = file("text.yaml")
}`)
		w.Plan().Apply().ExpectNoWarnings()
		revision := w.Attr("farrier_manifest.secret", "revision")

		lab.Patch(t, "v1", "ConfigMap", ns, "kept", `{"metadata": {"annotations": {"cattle.io/status": "x"}}, "data": {"theirs": "x"}}`)
		lab.Patch(t, "v1", "ConfigMap", ns, "object", `{"data": {"level": "debug", "gone": null}}`)
		lab.Patch(t, "v1", "ConfigMap", ns, "text", `{"data": {"mode": "slow"}}`)
		lab.Patch(t, "v1", "ConfigMap", ns, "hidden", fmt.Sprintf(`{"data": {"password": %q}}`, intruded))
		lab.Patch(t, "v1", "Secret", ns, "secret", fmt.Sprintf(`{"data": {"user": %q, "password": %[1]q}}`, encoded))
		repair := w.Apply().ExpectChanges(harness.Changes{
			"farrier_manifest.object": harness.Update, "farrier_manifest.text": harness.Update,
			"farrier_manifest.secret": harness.Update, "farrier_manifest.hidden": harness.Update,
		}).ExpectText(`level = "debug" -> "info"`, `+ gone = "soon"`, "- mode: slow", "+ mode: fast", `- "data.user"`, `- "data.password"`)
		if repair.Says("whispered") || revision == w.Attr("farrier_manifest.secret", "revision") {
			t.Errorf("a sensitive value was shown, or the revision stayed %v:\n%s", revision, repair.Text())
		}
		expect(t, "the write-only data", dataOf(t, lab, "ConfigMap", ns, "hidden"), fields{"password": password})

		requests := w.Requests(lab, func() { w.ExpectEmptyPlan() }).In(ns)
		expect(t, "the reads of five objects and two companions, and the writes", []int{len(requests), len(requests.Writes())}, []int{7, 0})

		w.Destroy()
		expect(t, "the Secrets", len(lab.List(t, "v1", "Secret", ns)), 0)
		expect(t, "a deleted ConfigMap", uidOf(t, lab, ns, "object"), nil)
		expect(t, "the kept ConfigMap", dataOf(t, lab, "ConfigMap", ns, "kept"), fields{"theirs": "x"})
	})
}

func TestReplacementAndValuesThatAreUnknownAtPlan(t *testing.T) {
	t.Parallel()
	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		ns := lab.Namespace(t)
		w.Configf(harness.Provider("lab", lab)+`
resource "terraform_data" "late" {
  input = var.round
}
locals {
  base = { apiVersion = "v1", kind = "ConfigMap" }
}
resource "farrier_manifest" "renamed" {
  cluster  = "lab"
  manifest = merge(local.base, { metadata = { name = "renamed-${var.round}", namespace = %[1]q } })
}
resource "farrier_manifest" "unknown_text" {
  cluster  = "lab"
  manifest = yamlencode(merge(local.base, { metadata = { name = "text", namespace = %[1]q }, data = { a = terraform_data.late.output } }))
}`, ns)
		w.WriteFile("more.tf", core("ConfigMap", ns, "immutable", `immutable = true, data = { a = var.round }`, "")+
			core("Secret", ns, "sealed", `immutable = true`, `manifest_wo = { stringData = { a = var.round } }`)+
			core("ConfigMap", ns, "part", `data = { a = terraform_data.late.output }`, ""))
		w.Var("round", "a")
		w.Apply()
		uid := uidOf(t, lab, ns, "text")

		w.Var("round", "b")
		w.Apply().ExpectChanges(harness.Changes{
			"terraform_data.late": harness.Update, "farrier_manifest.part": harness.Update,
			"farrier_manifest.unknown_text": harness.Update,
			"farrier_manifest.renamed":      harness.Replace, "farrier_manifest.immutable": harness.Replace,
			"farrier_manifest.sealed": harness.Replace,
		})
		var names []string
		for _, object := range lab.List(t, "v1", "ConfigMap", ns) {
			if !strings.HasPrefix(object.GetName(), "kube-") {
				names = append(names, object.GetName())
			}
		}
		expect(t, "the ConfigMaps", names, []string{"immutable", "part", "renamed-b", "text"})
		expect(t, "the uid behind unknown text", uidOf(t, lab, ns, "text"), uid)
		expect(t, "the Secrets, with one companion", len(lab.List(t, "v1", "Secret", ns)), 2)
		w.ExpectEmptyPlan()
	})
}

func TestNothingIsReplacedThatThePlanDidNotShow(t *testing.T) {
	t.Parallel()
	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		ns := lab.Namespace(t)
		w.Config(harness.Provider("lab", lab) + `resource "terraform_data" "late" { input = var.size }` +
			core("ConfigMap", ns, "unforeseen", `immutable = true, data = { a = terraform_data.late.output }`, "") +
			core("PersistentVolumeClaim", ns, "claim", `spec = { accessModes = ["ReadWriteOnce"], resources = { requests = { storage = var.size } } }`, ""))
		w.Var("size", "2Gi")
		w.Apply()
		w.Var("size", "1Gi")
		w.ApplyError("destroys what it holds", "-replace", "Plan again").ExpectWarning("Cannot update in place")
		w.Apply("-replace=farrier_manifest.claim").
			ExpectChanges(harness.Changes{"farrier_manifest.claim": harness.Replace, "farrier_manifest.unforeseen": harness.Replace})

		// The replacement of an object that is kept would drop it from the state, and then find its name taken.
		w.Config(harness.Provider("lab", lab) + core("ConfigMap", ns, "unforeseen", `immutable = true, data = { a = var.size }`, `on_destroy = "keep"`))
		w.Apply()
		w.Var("size", "3Gi")
		w.PlanError("Cannot change a kept object")
	})
}

func TestEachMistakeIsNamed(t *testing.T) {
	t.Parallel()
	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		ns, provider := lab.Namespace(t), harness.Provider("lab", lab)
		text := func(name, text string) string {
			return fmt.Sprintf("resource \"farrier_manifest\" %q {\n cluster = \"lab\"\n manifest = %q\n}\n", name, text)
		}
		w.Config(provider + text("several", "kind: A\n---\nkind: B") + text("twice", "kind: A\nkind: B") + text("path", "config/app.yaml") +
			core("ConfigMap", ns, "rollout", "", "wait {\n rollout = true\n}") +
			core("ConfigMap", ns, "computed", "", `computed_fields = ["a[first]"]`) +
			core("ConfigMap", ns, "renaming", "", `manifest_wo = { metadata = { name = "other" } }`))
		w.PlanError("manifest_decode_multi", `line 2: the key "kind" appears twice`, "use file(path)", "rollout is for a Deployment",
			"is not a field path", "metadata.name cannot be write-only")

		w.Canary("password")
		w.Config(provider + core("ConfigMap", ns, "misspelt", `date = { a = "a" }`, "") +
			core("ConfigMap", ns, "label", "", `manifest_wo = { metadata = { labels = { a = "${var.password}!" } } }`))
		w.PlanError(".date: field not declared", "metadata.labels")

		lab.Apply(t, fmt.Sprintf("{apiVersion: v1, kind: ConfigMap, metadata: {name: theirs, namespace: %s}}", ns))
		w.Config(provider + core("ConfigMap", ns, "theirs", "", "") + core("ConfigMap", ns, "twin", "", "count = 2"))
		w.ApplyError("set adopt = true", "two resources of this configuration describe")
	})
}

func TestAFailedWaitIsTriedAgainAndGivesBackWhatWasAdopted(t *testing.T) {
	t.Parallel()
	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		ns := lab.Namespace(t)
		lab.Apply(t, fmt.Sprintf("{apiVersion: v1, kind: ConfigMap, metadata: {name: adopted, namespace: %s}, data: {a: theirs}}", ns))
		// A map matches no pattern, which fails a wait without any timeout.
		const wait = "wait {\n fields = { data = var.pattern }\n}"
		w.Config(harness.Provider("lab", lab) + core("ConfigMap", ns, "adopted", `data = { a = "ours" }`, "adopt = true\n"+wait) +
			core("ConfigMap", ns, "owned", `data = { a = "ours" }`, wait))
		w.Var("pattern", "never")
		w.ApplyError("data is a map")
		w.Var("pattern", "*")
		w.Apply().ExpectChanges(harness.Changes{"farrier_manifest.adopted": harness.Replace, "farrier_manifest.owned": harness.Replace})

		w.Var("pattern", "never")
		w.ApplyError("data is a map")
		w.ExpectPlan(harness.Changes{"farrier_manifest.adopted": harness.Update, "farrier_manifest.owned": harness.Update})
		w.Destroy()
		expect(t, "the adopted data", dataOf(t, lab, "ConfigMap", ns, "adopted"), fields{"a": "theirs"})
		expect(t, "the owned ConfigMap", uidOf(t, lab, ns, "owned"), nil)
	})
}
