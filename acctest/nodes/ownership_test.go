package nodes_test

import (
	"regexp"
	"testing"

	"terraform-provider-farrier/acctest/harness"
	"terraform-provider-farrier/acctest/sandbox"
	"terraform-provider-farrier/internal/task/kubeadm"
	"terraform-provider-farrier/internal/task/node"
)

func markOf(t *testing.T, name string) any {
	t.Helper()
	return sandbox.Field(cluster.Get(t, "v1", "Node", "", name), "metadata", "annotations", node.OwnerAnnotation)
}

// A member is a node and a token on the first cluster.
type member struct {
	name  string
	token kubeadm.Token
}

func newMember(t *testing.T) member {
	t.Helper()
	cluster.PublishClusterInfo(t)
	m := member{name: sandbox.Name("worker"), token: kubeadm.NewToken()}
	register(t, cluster, m.name)
	return m
}

// configure gives both resources the cluster expression and the lifecycle setting.
func (m member) configure(w *harness.Workspace, on, lifecycle string) {
	w.Secret("token", m.token.Text())
	w.Configf(`
provider "farrier" {
  %[4]s
  %[5]s
}
resource "farrier_node" "a" {
  cluster = %[1]s
  name    = %[2]q
  lifecycle { %[3]s }
}
resource "farrier_kubeadm_token" "a" {
  cluster  = %[1]s
  token_wo = var.token
  lifecycle { %[3]s }
}`, on, m.name, lifecycle, harness.Cluster("lab", cluster), harness.Cluster("other", other))
}

func (m member) expectAlive(t *testing.T, want bool) {
	t.Helper()
	live := cluster.Get(t, "v1", "Node", "", m.name)
	schedulable := live != nil && sandbox.Field(live, "spec", "unschedulable") == nil
	valid := storedSecret(t, cluster, m.token.Text()) == m.token.Secret
	if schedulable != want || valid != want {
		t.Fatalf("the node is schedulable: %t, and the token is valid: %t", schedulable, valid)
	}
}

var resumeAdvice = regexp.MustCompile(`FARRIER_RESUME=(\w+)`)

func TestASecondStateGetsANodeOrATokenOnlyByResumingAndTheFirstThenLeavesThem(t *testing.T) {
	t.Parallel()
	harness.Run(t, func(t *testing.T, first *harness.Workspace) {
		m, second := newMember(t), harness.New(t, first.CLI)
		m.configure(first, `"lab"`, "")
		m.configure(second, `"lab"`, "")
		first.Apply()
		refusal := second.ApplyError("belongs to another farrier_node", "belongs to another farrier_kubeadm_token")
		second.Destroy()
		m.expectAlive(t, true)

		second.Setenv("FARRIER_RESUME", resumeAdvice.FindStringSubmatch(refusal.Text())[1])
		second.Apply()
		first.Destroy().ExpectWarning("Node has another owner")
		m.expectAlive(t, true)
		second.Destroy()
		m.expectAlive(t, false)
	})
}

func TestCreateBeforeDestroyUnderTheSameNamesDeletesNothing(t *testing.T) {
	t.Parallel()
	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		m := newMember(t)
		m.configure(w, `"lab"`, "create_before_destroy = true")
		w.Apply()
		w.Try("apply", "-auto-approve", "-replace=farrier_node.a", "-replace=farrier_kubeadm_token.a").
			ExpectError("the new machine needs another name", "change triggers instead")
		w.ExpectEmptyPlan()
		m.expectAlive(t, true)
	})
}

func TestAnUpdateThatFindsAnotherClusterStopsAndTheNextPlanShowsAReplacement(t *testing.T) {
	t.Parallel()
	other.PublishClusterInfo(t)
	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		m := newMember(t)
		register(t, other, m.name)
		m.configure(w, "terraform_data.late.output", "prevent_destroy = true")
		w.WriteFile("late.tf", `resource "terraform_data" "late" { input = var.on }`)
		w.Var("on", "lab")
		w.Apply()

		w.Var("on", "other")
		writes := w.Requests(other, func() { w.ApplyError("which has Node "+m.name, "which has the token "+m.token.ID) }).Writes()
		if len(writes) > 0 {
			t.Errorf("it wrote %v", writes)
		}
		w.PlanError("farrier_node.a has", "farrier_kubeadm_token.a has", "prevent_destroy")

		w.Var("on", "lab")
		w.Apply()
		m.expectAlive(t, true)
	})
}

func TestAnUpdateThatFindsAnotherTokenIDStopsAndTheNextPlanShowsAReplacement(t *testing.T) {
	t.Parallel()
	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		m := newMember(t)
		m.configure(w, "terraform_data.late.output", "prevent_destroy = true")
		w.WriteFile("late.tf", `resource "terraform_data" "late" { input = var.on }`)
		w.Var("on", "lab")
		w.Apply()

		// The plan cannot ask a cluster that is unknown.
		member{name: m.name, token: kubeadm.NewToken()}.configure(w, "terraform_data.late.output", "prevent_destroy = true")
		w.Try("apply", "-auto-approve", "-replace=terraform_data.late").ExpectError("token_wo has another id")
		w.PlanError("farrier_kubeadm_token.a has", "prevent_destroy")
		m.expectAlive(t, true)
	})
}

func TestANodeThatIsOnlyWaitedForIsFreeForAnotherStateToOwn(t *testing.T) {
	t.Parallel()
	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		name := sandbox.Name("worker")
		register(t, cluster, name)
		w.Config(nodeConfig("lab", name, "on_destroy = var.on_destroy"))
		for _, onDestroy := range []string{"keep", "drain", "keep"} {
			w.Var("on_destroy", onDestroy)
			w.Apply()
			if marked := markOf(t, name) != nil; marked != (onDestroy == "drain") {
				t.Errorf("with on_destroy = %s, marked is %t", onDestroy, marked)
			}
		}
	})
}
