package manifest_test

import (
	"fmt"
	"testing"

	"terraform-provider-farrier/acctest/harness"
	"terraform-provider-farrier/acctest/sandbox"
)

func namespaceOf(name, arguments string) string {
	return harness.Provider("lab", lab) + fmt.Sprintf(`
resource "farrier_manifest" "ns" {
  cluster  = "lab"
  manifest = { apiVersion = "v1", kind = "Namespace", metadata = { name = %q } }
  %s
}
`, name, arguments)
}

func expectNamespace(t *testing.T, name string, uid any) {
	t.Helper()
	live := lab.Get(t, "v1", "Namespace", "", name)
	expect(t, "the Namespace's uid and deletion", []any{sandbox.Field(live, "metadata", "uid"), sandbox.Field(live, "metadata", "deletionTimestamp")}, []any{uid, nil})
}

func TestDestroyingTheSecondOfTwoStatesLeavesTheFirstOnesNamespace(t *testing.T) {
	t.Parallel()
	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		name, other := sandbox.Name("shared"), harness.New(t, w.CLI)
		for _, each := range []*harness.Workspace{w, other} {
			each.Config(namespaceOf(name, "adopt = true"))
			each.Apply()
		}
		other.Destroy()
		expectNamespace(t, name, w.Attr("farrier_manifest.ns", "uid"))
	})
}

const createBeforeDestroy = "lifecycle {\n create_before_destroy = true\n}"

func TestCreateBeforeDestroyUnderOneNameIsRefused(t *testing.T) {
	t.Parallel()
	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		name := sandbox.Name("overlap")
		w.Config(namespaceOf(name, createBeforeDestroy))
		w.Apply()
		uid := w.Attr("farrier_manifest.ns", "uid")
		w.Try("apply", "-auto-approve", "-replace=farrier_manifest.ns").ExpectError("already exists", "create_before_destroy")
		expectNamespace(t, name, uid)
	})
}

func TestADeposedInstanceNeverDeletesItsSuccessorsObject(t *testing.T) {
	t.Parallel()
	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		const dependent = `resource "terraform_data" "dependent" {
  triggers_replace = farrier_manifest.ns.owner_id
  provisioner "local-exec" { command = var.command }
}`
		name := sandbox.Name("overlap")
		w.Config(namespaceOf(name, createBeforeDestroy) + dependent)
		w.Var("command", "true")
		w.Apply()
		uid := w.Attr("farrier_manifest.ns", "uid")

		w.Config(namespaceOf(name, "adopt = true\n"+createBeforeDestroy) + dependent)
		w.Var("command", "false")
		w.Try("apply", "-auto-approve", "-replace=farrier_manifest.ns").ExpectError("local-exec")
		w.Var("command", "true")
		w.Apply().ExpectWarning("was not deleted")
		expectNamespace(t, name, uid)
	})
}

func TestANamespaceThatChangesItsTypeWithoutAMoveIsNeverLostUnnoticed(t *testing.T) {
	t.Parallel()
	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		name := sandbox.Name("retyped")
		w.Config(namespaceOf(name, ""))
		w.Apply()
		uid := w.Attr("farrier_manifest.ns", "uid")

		w.Configf(harness.Provider("lab", lab)+`
resource "farrier_namespace_v1" "new" {
  cluster = "lab"
  adopt   = var.adopt
  metadata { name = %q }
}`, name)
		w.Var("adopt", "false")
		w.Try("apply", "-auto-approve", "-target=farrier_namespace_v1.new").ExpectError("already exists")
		w.Var("adopt", "true")
		w.Apply("-target=farrier_namespace_v1.new")
		w.Apply().ExpectChanges(harness.Changes{"farrier_manifest.ns": harness.Delete})
		expectNamespace(t, name, uid)
	})
}

func TestANameOrClusterThatIsUnknownAtPlanDeletesNothingInAnUpdate(t *testing.T) {
	t.Parallel()
	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		name := sandbox.Name("guarded")
		configure := func(guarded bool) {
			w.Configf("provider \"farrier\" {\n"+harness.Cluster("a", lab)+harness.Cluster("b", second)+`}
resource "terraform_data" "late" { input = var.round }
resource "farrier_manifest" "renamed" {
  cluster  = "a"
  manifest = { apiVersion = "v1", kind = "ConfigMap", metadata = { name = "%[1]s-${terraform_data.late.output}" } }
  lifecycle { prevent_destroy = %[2]t }
}
resource "farrier_config_map_v1" "moved" {
  cluster = terraform_data.late.output
  metadata { name = %[1]q }
  lifecycle { prevent_destroy = %[2]t }
}`, name, guarded)
		}
		present := func() []bool {
			return []bool{
				uidOf(t, lab, "default", name+"-a") != nil, uidOf(t, lab, "default", name) != nil,
				uidOf(t, lab, "default", name+"-b") != nil, uidOf(t, second, "default", name) != nil,
			}
		}
		configure(true)
		w.Var("round", "a")
		w.Apply()
		w.Var("round", "b")
		w.ApplyError("now names", "is another one", "takes a replacement")
		w.PlanError("prevent_destroy")
		expect(t, "the old objects and the new", present(), []bool{true, true, false, false})

		configure(false)
		w.Apply().ExpectChanges(harness.Changes{"farrier_manifest.renamed": harness.Replace, "farrier_config_map_v1.moved": harness.Replace})
		expect(t, "the old objects and the new", present(), []bool{false, false, true, true})
	})
}
