package manifest_test

import (
	"strings"
	"testing"

	"terraform-provider-farrier/acctest/harness"
	"terraform-provider-farrier/acctest/sandbox"
)

// configMapsIn names the ConfigMaps of a namespace, apart from Kubernetes' own.
func configMapsIn(t *testing.T, ns string) (names []string) {
	t.Helper()
	for _, object := range lab.List(t, "v1", "ConfigMap", ns) {
		if !strings.HasPrefix(object.GetName(), "kube-") {
			names = append(names, object.GetName())
		}
	}
	return names
}

func TestANewNameOrNewImmutableDataIsAReplacement(t *testing.T) {
	t.Parallel()
	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		ns := lab.Namespace(t)
		w.Configf(harness.Provider("lab", lab)+`
locals {
  base = { apiVersion = "v1", kind = "ConfigMap" }
}
resource "farrier_manifest" "renamed" {
  cluster  = "lab"
  manifest = merge(local.base, { metadata = { name = "renamed-${var.round}", namespace = %[1]q } })
}`, ns)
		w.WriteFile("more.tf", core("ConfigMap", ns, "immutable", `immutable = true, data = { a = var.round }`, "")+
			core("Secret", ns, "sealed", `immutable = true`, `manifest_wo = { stringData = { a = var.round } }`))
		w.Var("round", "a")
		w.Apply()

		w.Var("round", "b")
		w.Apply().ExpectChanges(harness.Changes{
			"farrier_manifest.renamed": harness.Replace, "farrier_manifest.immutable": harness.Replace,
			"farrier_manifest.sealed": harness.Replace,
		})
		expect(t, "the ConfigMaps", configMapsIn(t, ns), []string{"immutable", "renamed-b"})
		expect(t, "the Secrets, with one companion", len(lab.List(t, "v1", "Secret", ns)), 2)
		w.ExpectEmptyPlan()
	})
}

func TestAValueThatIsUnknownAtPlanIsAnUpdate(t *testing.T) {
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
resource "farrier_manifest" "unknown_text" {
  cluster  = "lab"
  manifest = yamlencode(merge(local.base, { metadata = { name = "text", namespace = %[1]q }, data = { a = terraform_data.late.output } }))
}`, ns)
		w.WriteFile("more.tf", core("ConfigMap", ns, "part", `data = { a = terraform_data.late.output }`, ""))
		w.Var("round", "a")
		w.Apply()
		uid := uidOf(t, lab, ns, "text")

		w.Var("round", "b")
		w.Apply().ExpectChanges(harness.Changes{
			"terraform_data.late": harness.Update, "farrier_manifest.part": harness.Update,
			"farrier_manifest.unknown_text": harness.Update,
		})
		expect(t, "the ConfigMaps", configMapsIn(t, ns), []string{"part", "text"})
		expect(t, "the uid behind unknown text", uidOf(t, lab, ns, "text"), uid)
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
	})
}

// The replacement of an object that is kept would drop it from the state, and then find its name taken.
func TestAKeptObjectIsNeverReplaced(t *testing.T) {
	t.Parallel()
	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		ns := lab.Namespace(t)
		w.Config(harness.Provider("lab", lab) + core("ConfigMap", ns, "unforeseen", `immutable = true, data = { a = var.size }`, `on_destroy = "keep"`))
		w.Var("size", "1Gi")
		w.Apply()
		w.Var("size", "3Gi")
		w.PlanError("Cannot change a kept object")
	})
}

func TestAServiceThatIsNoLongerHeadlessIsReplaced(t *testing.T) {
	t.Parallel()
	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		ns := lab.Namespace(t)
		w.Config(harness.Provider("lab", lab) + core("Service", ns, "web", `spec = { ports = [{ port = 80 }], clusterIP = "None" }`, ""))
		w.Apply()
		w.Config(harness.Provider("lab", lab) + core("Service", ns, "web", `spec = { ports = [{ port = 80 }] }`, ""))
		w.Apply().ExpectChanges(harness.Changes{"farrier_manifest.web": harness.Replace})
		expect(t, "whether it is headless", sandbox.Field(lab.Get(t, "v1", "Service", ns, "web"), "spec", "clusterIP") == "None", false)
	})
}
