package typed_test

import (
	"testing"

	"terraform-provider-farrier/acctest/harness"
)

func TestAClaimIsReplacedOnlyOnRequest(t *testing.T) {
	t.Parallel()
	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		const address = "farrier_persistent_volume_claim_v1.a"
		ns := lab.Namespace(t)
		w.Config(harness.Provider("lab", lab) + `
resource "farrier_persistent_volume_claim_v1" "a" {
  cluster = "lab"
  metadata {
    name      = "a"
    namespace = var.ns
  }
  spec {
    access_modes = ["ReadWriteOnce"]
    resources { requests = { storage = var.size } }
  }
  wait_until_bound = false
}`)
		w.Var("ns", ns)
		w.Var("size", "2Gi")
		w.Apply()
		uid := lab.Get(t, "v1", "PersistentVolumeClaim", ns, "a").GetUID()

		w.Var("size", "1Gi")
		w.ApplyError("requests", "destroys what it holds", "-replace").ExpectWarning("Cannot update in place")
		if lab.Get(t, "v1", "PersistentVolumeClaim", ns, "a").GetUID() != uid {
			t.Fatal("the claim was replaced")
		}

		w.Apply("-replace=" + address).ExpectChanges(harness.Changes{address: harness.Replace})
		if lab.Get(t, "v1", "PersistentVolumeClaim", ns, "a").GetUID() == uid {
			t.Error("-replace has kept the claim")
		}
	})
}
