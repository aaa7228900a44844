package nodes_test

import (
	"testing"

	"terraform-provider-farrier/acctest/harness"
	"terraform-provider-farrier/internal/task/kubeadm"
)

func TestAPlanSaysWhatIsTakenWhatIsRevokedAndWhatIsDrained(t *testing.T) {
	t.Parallel()
	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		m, second := newMember(t), harness.New(t, w.CLI)
		m.configure(w, `"lab"`, "")
		m.configure(second, `"lab"`, "")
		w.Apply().ExpectNoWarnings()
		second.Plan().ExpectWarning("belongs to another farrier_node", "belongs to another farrier_kubeadm_token")

		w.Run("taint", "farrier_kubeadm_token.a")
		w.Plan().ExpectNoWarnings()
		w.Run("untaint", "farrier_kubeadm_token.a")

		member{name: "another", token: kubeadm.NewToken()}.configure(w, `"lab"`, "")
		w.Plan().ExpectWarning("token_wo has another id", "revokes the token "+m.token.ID, "Node "+m.name+` of cluster "lab" will be cordoned, drained and deleted`)
		w.Plan("-destroy").ExpectWarning("Node will be drained: " + m.name)
	})
}

func TestAnUpdateOfTimeoutsLeavesNothingUnknownAndOutlivesTheNodeAndTheToken(t *testing.T) {
	t.Parallel()
	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		m := newMember(t)
		w.Secret("token", m.token.Text())
		w.Configf(`%s
resource "farrier_node" "a" {
  cluster = "lab"
  name    = %q
  timeouts { update = var.limit }
}
resource "farrier_kubeadm_token" "a" {
  cluster          = "lab"
  token_wo         = var.token
  token_wo_version = "1"
  timeouts { update = var.limit }
}`, harness.Provider("lab", cluster), m.name)
		w.Var("limit", "1m")
		w.Apply()

		w.Var("limit", "2m")
		plan := w.ExpectPlan(harness.Changes{"farrier_node.a": harness.Update, "farrier_kubeadm_token.a": harness.Update})
		if plan.Says("known after apply") {
			t.Errorf("the plan has an unknown value:\n%s", plan.Text())
		}
		cluster.Delete(t, "v1", "Node", "", m.name)
		cluster.Delete(t, "v1", "Secret", "kube-system", "bootstrap-token-"+m.token.ID)
		plan.Apply()
		w.ExpectPlan(harness.Changes{"farrier_node.a": harness.Create, "farrier_kubeadm_token.a": harness.Update})
	})
}
