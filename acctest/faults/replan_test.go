package faults_test

import (
	"net/http"
	"sync/atomic"
	"testing"

	"terraform-provider-farrier/acctest/faults"
	"terraform-provider-farrier/acctest/harness"
	"terraform-provider-farrier/acctest/sandbox"
)

// Terraform plans an update again during the apply, and blames the provider if a known value has become unknown.
func TestAnOutageBetweenPlanAndApplyIsWaitedOutOrNamed(t *testing.T) {
	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		var refusals atomic.Int64
		proxy, err := faults.NewProxy(cluster.Config(), func(w http.ResponseWriter, req *http.Request, next http.Handler) {
			if refusals.Add(-1) < 0 {
				next.ServeHTTP(w, req)
				return
			}
			w.Header().Set("Retry-After", "86400") // ends each wait at its first attempt
			w.WriteHeader(http.StatusServiceUnavailable)
		})
		must(t, err)
		t.Cleanup(proxy.Close)
		namespace := cluster.Namespace(t)
		w.Secret("token", cluster.Token)
		w.Configf(`
			provider "farrier" {
				cluster {
					cluster_name           = "lab"
					host                   = %q
					cluster_ca_certificate = %q
					token                  = var.token
				}
			}
			resource "farrier_manifest" "a" {
				cluster  = "lab"
				manifest = { apiVersion = "v1", kind = "ConfigMap", metadata = { namespace = %q, name = "a" }, data = { mode = var.mode } }
			}`, proxy.Host("lab"), proxy.CA, namespace)
		w.Var("mode", "one")
		w.Apply()

		w.Var("mode", "two")
		plan := w.Plan()
		refusals.Store(1)
		plan.Apply()
		if mode := sandbox.Field(cluster.Get(t, "v1", "ConfigMap", namespace, "a"), "data", "mode"); mode != "two" {
			t.Errorf("mode is %v, want two", mode)
		}

		w.Var("mode", "three")
		w.Run("plan", "-out=tfplan")
		refusals.Store(1000)
		if result := w.Try("apply", "tfplan").ExpectError("Cannot update", `Cluster "lab"`, "503"); result.Says("bug in the provider") {
			t.Error(result.Text())
		}
	})
}
