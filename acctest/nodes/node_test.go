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
}`, harness.Cluster("lab", cluster), harness.Cluster("respelt", cluster), harness.Cluster("other", other), on, name, more)
}

func TestANodeIsCreatedImportedAndDrained(t *testing.T) {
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

func TestASlowNodeIsNotTaintedAndADeadOneNeedsForce(t *testing.T) {
	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		name, ns := sandbox.Name("worker"), cluster.Namespace(t)
		w.Config(nodeConfig("lab", name, `timeouts { create = "1s" }`))
		w.ApplyError("timed out after 1s")
		if addresses := w.State().Addresses(); len(addresses) > 0 {
			t.Fatalf("the state has %v", addresses)
		}

		register(t, cluster, name)
		runPod(t, name, ns, "db")
		protect(t, ns, "db")
		w.Config(nodeConfig("lab", name, `timeouts { delete = "2s" }`))
		w.Apply().ExpectChanges(harness.Changes{worker: harness.Create})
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

func TestOnlyTheNodeInStateIsEverDrained(t *testing.T) {
	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		name := sandbox.Name("worker")
		register(t, cluster, name)
		const triggers = `triggers = { machine = "a" }`

		t.Log("neither an imported node's first triggers nor another name for its cluster replace it")
		w.Config(nodeConfig("lab", name, triggers))
		w.Import(worker, "cluster=lab,"+name)
		w.Config(nodeConfig("respelt", name, triggers))
		writes := w.Requests(cluster, func() { w.Apply().ExpectChanges(harness.Changes{worker: harness.Update}).ExpectNoWarnings() }).Writes()
		if len(writes) != 1 || markOf(t, name) != w.Attr(worker, "owner_id") {
			t.Errorf("want only the mark to be written, got %v", writes)
		}
		w.Config(nodeConfig("respelt", name, `triggers = { machine = "b" }`))
		w.ExpectPlan(harness.Changes{worker: harness.Replace})

		t.Log("a machine that has joined another cluster is removed from the first")
		uid := register(t, other, name)
		w.Config(nodeConfig("other", name, triggers))
		w.Apply().ExpectChanges(harness.Changes{worker: harness.Replace})
		if w.Attr(worker, "uid") != uid || exists(t, "Node", "", name) {
			t.Error("the node did not move")
		}

		t.Log("a successor of the same name outlives the destroy, even without a refresh")
		other.Delete(t, "v1", "Node", "", name)
		register(t, other, name)
		w.Destroy("-refresh=false")
		if successor := other.Get(t, "v1", "Node", "", name); successor == nil || sandbox.Field(successor, "spec", "unschedulable") != nil {
			t.Error("the successor was deleted or cordoned")
		}
	})
}

func TestBadArgumentsAreRefusedBeforeAnyRequest(t *testing.T) {
	harness.Run(t, func(_ *testing.T, w *harness.Workspace) {
		w.Canary("malformed")
		w.Config(nodeConfig("lab", "Worker_1", `force_after = "10m"`+"\n"+`timeouts { delete = "5m" }`) + `
resource "farrier_kubeadm_token" "a" {
  cluster  = "lab"
  token_wo = "abcdef.0123456789abcdef"
  ttl      = "0"
}`)
		w.Try("validate").ExpectError("Invalid node name", "force_after would never be reached", "ttl must be a duration of 1s or more")
		w.Config(harness.Provider("lab", cluster) + `
resource "farrier_kubeadm_token" "a" {
  cluster  = "lab"
  token_wo = var.malformed
}`)
		w.PlanError("token_wo is malformed", "kubeadm token generate")
	})
}
