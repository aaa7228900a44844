package credentials_test

import (
	"fmt"
	"sync"
	"testing"

	"terraform-provider-farrier/acctest/harness"
	"terraform-provider-farrier/acctest/sandbox"
	"terraform-provider-farrier/acctest/standin"
)

// The guest's workloads have fixed names, so the tests of this example take turns in the spare cluster's kube-system.
var guestSystem sync.Mutex

var guestWorkloads = map[string]string{"harvester-cloud-provider": "Deployment", "harvester-csi-driver-controllers": "Deployment", "harvester-csi-driver": "DaemonSet"}

// configureLiveMigration gives the example a Harvester, and a guest cluster with Harvester's workloads.
func configureLiveMigration(t *testing.T, w *harness.Workspace) (r *standin.Rancher, name, namespace string) {
	t.Helper()
	guestSystem.Lock()
	t.Cleanup(guestSystem.Unlock)
	r, name, namespace = newRancher(t, w), sandbox.Name("guest"), local.Namespace(t)
	harvester, err := r.AddHarvester(t.Context(), name+"-harvester", local.Config(), "v1.7.0")
	must(t, err)
	_, err = r.AddCloudCredential(t.Context(), name+"-harvester", harvester)
	must(t, err)
	r.Prepare(name, spare.Config())
	for workload, kind := range guestWorkloads {
		spare.Apply(t, fmt.Sprintf(`
apiVersion: apps/v1
kind: %s
metadata: {name: %s, namespace: kube-system}
spec:
  selector: {matchLabels: {app: %[2]s}}
  template: {metadata: {labels: {app: %[2]s}}, spec: {containers: [{name: main, image: example.invalid/main}]}}`, kind, workload))
		t.Cleanup(func() { spare.Delete(t, "apps/v1", kind, "kube-system", workload) })
	}
	w.Example("harvester-live-migration")
	w.Var("name", name)
	w.Var("harvester", name+"-harvester")
	w.Var("namespace", namespace)
	return r, name, namespace
}

func addVM(t *testing.T, namespace, vm, guest string) {
	t.Helper()
	local.Apply(t, fmt.Sprintf(`
apiVersion: kubevirt.io/v1
kind: VirtualMachine
metadata: {name: %s, namespace: %s, labels: {guestcluster.harvesterhci.io/name: %s}}
spec: {template: {spec: {evictionStrategy: LiveMigrateIfPossible}}}`, vm, namespace, guest))
}

func expectStrategy(t *testing.T, namespace, vm, want string) {
	t.Helper()
	if got := sandbox.Field(local.Get(t, "kubevirt.io/v1", "VirtualMachine", namespace, vm), "spec", "template", "spec", "evictionStrategy"); got != want {
		t.Errorf("VM %s has the strategy %v, want %s", vm, got, want)
	}
}

func expectRestarted(t *testing.T, want bool) {
	t.Helper()
	for workload, kind := range guestWorkloads {
		id := sandbox.Field(spare.Get(t, "apps/v1", kind, "kube-system", workload), "spec", "template", "metadata", "annotations", "farrier.io/restart")
		if got := id != nil; got != want {
			t.Errorf("%s was restarted: %v, want %v", workload, got, want)
		}
	}
}

func TestOnlyTheGuestsVMsAreSetToMigrate(t *testing.T) {
	t.Parallel()
	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		_, name, namespace := configureLiveMigration(t, w)
		addVM(t, namespace, "first", name)
		addVM(t, namespace, "foreign", "another")
		w.Apply()
		expectStrategy(t, namespace, "first", "LiveMigrate")
		expectStrategy(t, namespace, "foreign", "LiveMigrateIfPossible")

		addVM(t, namespace, "newcomer", name)
		expectStrategy(t, namespace, "newcomer", "LiveMigrate")
		w.ExpectEmptyPlan()

		w.Destroy()
		expectStrategy(t, namespace, "newcomer", "LiveMigrateIfPossible")
		expectStrategy(t, namespace, "first", "LiveMigrateIfPossible")
	})
}

func TestAGuestsPodsRestartOnlyAfterItsNodes(t *testing.T) {
	t.Parallel()
	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		r, name, namespace := configureLiveMigration(t, w)
		addVM(t, namespace, "first", name)
		w.Apply()
		before := w.Attr("farrier_harvester_cloud_provider.this", "revision")
		expectRestarted(t, false)

		must(t, r.Cluster(name).HoldNodes(t.Context(), true))
		w.Var("rotation", "2")
		mark := local.Mark(t)
		apply := w.Start("apply", "-auto-approve")
		apply.Await("Farrier to watch for the nodes' update", func() bool {
			return len(local.Since(t, mark).By(w.Agent).Where(func(r sandbox.Request) bool { return r.Verb == "watch" && r.Resource == "rkecontrolplanes" })) > 0
		})
		expectRestarted(t, false)
		must(t, r.Cluster(name).HoldNodes(t.Context(), false))
		apply.Wait().ExpectSuccess()
		after := w.Attr("farrier_harvester_cloud_provider.this", "revision")
		if after == before {
			t.Error("the rotation kept the revision")
		}
		expectRestarted(t, true)
	})
}
