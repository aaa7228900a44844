package harvester_test

import (
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"terraform-provider-farrier/acctest/harness"
)

func TestAnUpdateThatWritesNoSecretLeavesNothingUnknownAndAReplacementNamesItsCause(t *testing.T) {
	t.Parallel()
	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		l := newLab(t, "v1.7.0")
		l.serve(w)
		w.Canary("key")
		w.Var("guest", "prod")
		w.Var("name", "a")
		w.Var("edition", "first")
		w.Config(`
resource "farrier_harvester_cloud_provider" "prod" {
  cloud_credential_id = var.credential
  namespace           = var.namespace
  secret_namespace    = var.namespace
  guest_cluster_name  = var.guest
  chart_cluster_name  = var.edition
}
resource "farrier_rancher_secret" "a" {
  namespace       = var.namespace
  name            = var.name
  labels          = { edition = var.edition }
  data_wo         = { key = var.key }
  data_wo_version = "1"
}`)
		w.Apply()

		w.Var("edition", "second")
		updated := w.Apply().ExpectChanges(harness.Changes{prod: harness.Update, "farrier_rancher_secret.a": harness.Update})
		if updated.Says("known after apply") {
			t.Errorf("something is unknown without cause:\n%s", updated.Text())
		}

		// An update that only marks an import must still show, or the CLI would skip it.
		w.Run("state", "rm", "farrier_rancher_secret.a")
		w.Import("farrier_rancher_secret.a", l.namespace+"/a")
		w.ExpectPlan(harness.Changes{"farrier_rancher_secret.a": harness.Update})

		w.Var("guest", "edge")
		w.Var("name", "b")
		w.Plan().ExpectText(`guest_cluster_name = "prod" -> "edge" # forces replacement`, `name = "a" -> "b" # forces replacement`)
	})
}

func TestACloudProvidersTimeoutCoversAllItsSteps(t *testing.T) {
	t.Parallel()
	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		l := newLab(t, "v1.7.0")
		l.serve(w)
		// Each of two steps takes less than the limit, and both together more.
		const slow = 1200 * time.Millisecond
		var issue, deliver sync.Once
		l.Intercept(func(reply http.ResponseWriter, request *http.Request, next http.Handler) {
			isDelivery := request.Method == http.MethodPatch && strings.HasSuffix(request.URL.Path, "/"+prodSecret)
			if strings.HasSuffix(request.URL.Path, "/v1/harvester/kubeconfig") {
				issue.Do(func() { time.Sleep(slow) })
			} else if isDelivery && !request.URL.Query().Has("dryRun") {
				deliver.Do(func() { time.Sleep(slow) })
			}
			next.ServeHTTP(reply, request)
		})
		w.Config(cloudProvider(byCredential + `timeouts { create = "2s" }`))
		w.ApplyError("timed out after 2s; timeouts.create")
	})
}
