package harvester_test

import (
	"strings"
	"testing"

	"terraform-provider-farrier/acctest/harness"
)

// applyWithSecondCluster applies configureBoth on the first server, and gives the lab var.second.
func applyWithSecondCluster(t *testing.T, w *harness.Workspace) *lab {
	t.Helper()
	l := newLab(t, "v1.9.0")
	l.serve(w)
	l.addSecondHarvester(w)
	w.Canary("password")
	w.Var("late", "")
	configureBoth(w, "fail", `"local"`, byCredential)
	w.Apply()
	return l
}

func TestAPlanWarnsThatASecretsNameIsTakenOnTheClusterThatItMovesTo(t *testing.T) {
	t.Parallel()
	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		l := applyWithSecondCluster(t, w)
		other.Apply(t, `{apiVersion: v1, kind: Secret, metadata: {name: plain, namespace: `+l.namespace+`}}`)
		configureBoth(w, "fail", "var.second", byCredential)
		w.ExpectPlan(harness.Changes{"farrier_rancher_secret.a": harness.Replace}).ExpectWarning("Secret already exists")
	})
}

func TestARenamedSecretMovesWithoutARefresh(t *testing.T) {
	t.Parallel()
	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		l := newLab(t, "v1.9.0")
		l.serve(w)
		l.addSecondHarvester(w)
		w.Canary("password")
		const secret = `
resource "farrier_rancher_secret" "a" {
  cluster   = %s
  namespace = var.namespace
  name      = %q
  data_wo   = { password = var.password }
}`
		w.Configf(secret, `"local"`, "first")
		w.Apply()
		w.Configf(secret, "var.second", "second")
		w.ExpectPlan(harness.Changes{"farrier_rancher_secret.a": harness.Replace}, "-refresh=false").ExpectNoWarnings()
	})
}

func TestAPlanBlamesBothTheNewNameAndTheNewCluster(t *testing.T) {
	t.Parallel()
	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		applyWithSecondCluster(t, w)
		configureBoth(w, "fail", `"local"`, onSecond+"\nsecret_name = \"other\"")
		var blamed []any
		for _, planned := range w.Plan().JSON().ResourceChanges {
			if planned.Address == prod {
				blamed = planned.Change.ReplacePaths
			}
		}
		if len(blamed) != 3 {
			t.Errorf("the plan blames %v, want secret_name, harvester_cluster and cloud_credential_id", blamed)
		}
	})
}

func TestAPlanNamesBothClustersThatAreNotDeclared(t *testing.T) {
	t.Parallel()
	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		w.Configf(`
provider "farrier" {
  %s
}
resource "farrier_harvester_cloud_provider" "prod" {
  harvester_cluster  = "no-harvester"
  rancher_cluster    = "no-rancher"
  namespace          = "vms"
  guest_cluster_name = "prod"
}`, harness.Cluster("direct", server))
		if refused := w.PlanError(); len(refused.Errors()) != 2 || !strings.Contains(strings.Join(refused.Errors(), "\n"), "no-harvester") {
			t.Errorf("want an error for each cluster:\n%s", refused.Text())
		}
	})
}
