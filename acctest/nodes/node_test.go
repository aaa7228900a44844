package nodes_test

import (
	"fmt"
	"testing"

	"github.com/hashicorp/terraform-plugin-testing/helper/resource"
	"github.com/hashicorp/terraform-plugin-testing/terraform"

	"terraform-provider-farrier/acctest/harness"
	"terraform-provider-farrier/acctest/sandbox"
	"terraform-provider-farrier/acctest/testcase"
)

const worker = "farrier_node.worker"

func nodeConfig(on, name, more string) string {
	return fmt.Sprintf(`
provider "farrier" {
  %s
  %s
  %s
}
resource "farrier_node" "worker" {
  cluster = %q
  name    = %q
  %s
}`, harness.Cluster("lab", cluster), harness.Cluster("alias", cluster), harness.Cluster("other", other), on, name, more)
}

func TestANodeIsCreatedImportedAndDrained(t *testing.T) {
	t.Parallel()
	testcase.Run(t, func(t *testing.T, _ *harness.Workspace) resource.TestCase {
		name, ns := sandbox.Name("worker"), cluster.Namespace(t)
		uid := register(t, cluster, name)
		runPod(t, name, ns, "web")
		return resource.TestCase{
			Steps: []resource.TestStep{
				{Config: nodeConfig("lab", name, ""), Check: resource.TestCheckResourceAttr(worker, "uid", uid)},
				{ResourceName: worker, ImportState: true, ImportStateId: "cluster=lab," + name, ImportStateVerify: true, ImportStateVerifyIdentifierAttribute: "uid"},
			},
			CheckDestroy: func(*terraform.State) error {
				if exists(t, "Node", "", name) || exists(t, "Pod", ns, "web") {
					return fmt.Errorf("the node %s or its pod is left", name)
				}
				return nil
			},
		}
	})
}

func TestANodeThatRegistersTooLateIsNotTainted(t *testing.T) {
	t.Parallel()
	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		name := sandbox.Name("worker")
		w.Config(nodeConfig("lab", name, `timeouts { create = "1s" }`))
		w.ApplyError("timed out after 1s")
		if addresses := w.State().Addresses(); len(addresses) > 0 {
			t.Fatalf("the state has %v", addresses)
		}

		register(t, cluster, name)
		w.Config(nodeConfig("lab", name, ""))
		w.Apply().ExpectChanges(harness.Changes{worker: harness.Create})
	})
}

func TestABudgetHoldsUpTheDestroyUntilADeadNodeIsForced(t *testing.T) {
	t.Parallel()
	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		name, ns := sandbox.Name("worker"), cluster.Namespace(t)
		register(t, cluster, name)
		runPod(t, name, ns, "db")
		protect(t, ns, "db")
		w.Config(nodeConfig("lab", name, `timeouts { delete = "2s" }`))
		w.Apply()
		w.DestroyError("timed out after 2s")
		if w.Attr(worker, "name") != name || !exists(t, "Pod", ns, "db") {
			t.Fatal("the budget was not respected")
		}

		cluster.Patch(t, "v1", "Node", "", name+"/status", "status: {conditions: [{type: Ready, status: Unknown}]}")
		w.Config(nodeConfig("lab", name, `force_after = "0s"`))
		w.Apply().ExpectChanges(harness.Changes{worker: harness.Update})
		w.Destroy().ExpectWarning("deleted by force", ns+"/db")
		if exists(t, "Node", "", name) || exists(t, "Pod", ns, "db") {
			t.Error("the node or its pod is left")
		}
	})
}

const triggers = `triggers = { machine = "a" }`

func TestNeitherAnImportedNodesFirstTriggersNorAnotherNameForItsClusterReplaceIt(t *testing.T) {
	t.Parallel()
	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		name := sandbox.Name("worker")
		register(t, cluster, name)
		w.Config(nodeConfig("lab", name, triggers))
		w.Import(worker, "cluster=lab,"+name)
		w.Config(nodeConfig("alias", name, triggers))
		writes := w.Requests(cluster, func() { w.Apply().ExpectChanges(harness.Changes{worker: harness.Update}).ExpectNoWarnings() }).Writes()
		if len(writes) != 1 || markOf(t, name) != w.Attr(worker, "owner_id") {
			t.Errorf("want only the mark to be written, got %v", writes)
		}
		// Only the first triggers are free.
		w.Config(nodeConfig("alias", name, `triggers = { machine = "b" }`))
		w.ExpectPlan(harness.Changes{worker: harness.Replace})
	})
}

func TestAMachineThatHasJoinedAnotherClusterIsRemovedFromTheFirst(t *testing.T) {
	t.Parallel()
	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		name := sandbox.Name("worker")
		register(t, cluster, name)
		w.Config(nodeConfig("lab", name, triggers))
		w.Apply()

		uid := register(t, other, name)
		w.Config(nodeConfig("other", name, triggers))
		w.Apply().ExpectChanges(harness.Changes{worker: harness.Replace})
		if w.Attr(worker, "uid") != uid || exists(t, "Node", "", name) {
			t.Error("the node did not move")
		}
	})
}

func TestASuccessorOfTheSameNameOutlivesTheDestroyEvenWithoutARefresh(t *testing.T) {
	t.Parallel()
	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		name := sandbox.Name("worker")
		register(t, other, name)
		w.Config(nodeConfig("other", name, triggers))
		w.Apply()

		other.Delete(t, "v1", "Node", "", name)
		register(t, other, name)
		w.Destroy("-refresh=false")
		if successor := other.Get(t, "v1", "Node", "", name); successor == nil || sandbox.Field(successor, "spec", "unschedulable") != nil {
			t.Error("the successor was deleted or cordoned")
		}
	})
}
