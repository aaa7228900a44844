package harvester_test

import (
	"testing"

	"terraform-provider-farrier/acctest/harness"
)

func TestReplacingATaintedResourceWarnsOfTheRestartAndLeavesNoSecretBehind(t *testing.T) {
	t.Parallel()
	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		l := newLab(t, "v1.7.0")
		l.serve(w)
		w.Canary("password")
		w.Var("team", "a")
		w.Config(cloudProvider(byCredential) + `
resource "farrier_rancher_secret" "relabelled" {
  namespace = var.namespace
  name      = "relabelled"
  labels    = { team = var.team }
  data_wo   = { password = var.password }
}
`)
		w.Apply().ExpectNoWarnings()
		first := l.delivered(w, prodSecret)

		// The destroy of a tainted resource gets no private state.
		for _, address := range []string{prod, "farrier_rancher_secret.relabelled"} {
			w.Run("taint", address)
		}
		w.Var("team", "b")
		plan, tainted := w.Plan(), w.Attr(prod, "secret_uid")
		plan.ExpectWarning("nodes may restart", "cloud-provider and CSI pods")
		plan.Apply()
		second := l.delivered(w, prodSecret)
		if second == first || w.Attr(prod, "secret_uid") == tainted {
			t.Error("the kubeconfig and its Secret must be new")
		}

		w.Destroy()
		l.expectNoSecrets()
	})
}

func TestReplacingARunningGuestsKubeconfigWarnsOfTheRestartAndRevokesItsToken(t *testing.T) {
	t.Parallel()
	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		l := applyCloudProvider(t, w, "")
		first := l.delivered(w, prodSecret)

		l.addGuest(`{chartValues: {harvester-cloud-provider: {global: {cattle: {clusterName: prod}}}}}`)
		w.Apply("-replace="+prod).ExpectWarning("nodes will restart", "cloud-provider and CSI pods")
		expectDead(t, "the replaced token", first.Token)
		w.Destroy()
		l.expectNoSecrets()
	})
}

func TestAnotherAccountOrSecretIsAReplacement(t *testing.T) {
	t.Parallel()
	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		applyCloudProvider(t, w, "")
		for _, renamed := range []string{`service_account_name = "other"`, `secret_name = "other"`} {
			w.Config(cloudProvider(byCredential + renamed + "\nlifecycle { prevent_destroy = true }"))
			w.PlanError("prevent_destroy")
		}
	})
}

func TestAPlanWarnsThatTheNewSecretsNameIsTaken(t *testing.T) {
	t.Parallel()
	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		l := applyCloudProvider(t, w, "")
		server.Apply(t, `{apiVersion: v1, kind: Secret, metadata: {name: taken, namespace: `+l.namespace+`}}`)
		w.Config(cloudProvider(byCredential + `secret_name = "taken"`))
		w.Plan().ExpectWarning("Secret already exists")
	})
}

func TestAnAccountThatIsUnknownAtPlanIsReplacedOnlyByTheNextPlan(t *testing.T) {
	t.Parallel()
	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		l := newLab(t, "v1.7.0")
		l.serve(w)
		configure := func(arguments string) {
			w.Config(cloudProvider(byCredential+arguments) + `resource "terraform_data" "late" { input = var.late }`)
		}
		w.Var("late", "first")
		configure("")
		w.Apply()
		first := l.delivered(w, prodSecret)

		w.Var("late", "other") // A new input makes the output unknown.
		configure("service_account_name = terraform_data.late.output")
		w.ApplyError("service_account_name changed", "nothing was written")
		l.expectPresent("other", none)
		l.expectPresent("prod", all)
		if l.delivered(w, prodSecret) != first {
			t.Fatal("the update has changed the kubeconfig")
		}

		w.Apply().ExpectChanges(harness.Changes{prod: harness.Replace, restart: harness.Create}).ExpectWarning("will restart")
		l.expectPresent("other", all)
		l.expectPresent("prod", none)
	})
}
