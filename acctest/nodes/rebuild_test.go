package nodes_test

import (
	"testing"

	"terraform-provider-farrier/acctest/harness"
	"terraform-provider-farrier/acctest/sandbox"
)

// applyOnControlPlane applies a node and a token to a cluster whose connection is unknown whenever var.control_plane changes.
func applyOnControlPlane(t *testing.T, w *harness.Workspace) (name, token string) {
	t.Helper()
	cluster.PublishClusterInfo(t)
	name, token = sandbox.Name("worker"), newToken(w)
	register(t, cluster, name)
	w.Configf(`
resource "terraform_data" "control_plane" { input = var.control_plane }
provider "farrier" {
  cluster {
    cluster_name = "lab"
    config_path  = terraform_data.control_plane.output.kubeconfig
  }
}
resource "farrier_kubeadm_token" "workers" {
  cluster  = "lab"
  token_wo = var.token
}
resource "farrier_node" "worker" {
  cluster = "lab"
  name    = %q
}`, name)
	w.Var("control_plane", map[string]string{"kubeconfig": cluster.KubeconfigPath, "memory": "4G"})
	w.Apply()
	return name, token
}

var updates = harness.Changes{"terraform_data.control_plane": harness.Update, workers: harness.Update, worker: harness.Update}

func TestAnUnknownConnectionToTheSameClusterPlansUpdatesThatWriteNothing(t *testing.T) {
	t.Parallel()
	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		applyOnControlPlane(t, w)
		w.Var("control_plane", map[string]string{"kubeconfig": cluster.KubeconfigPath, "memory": "8G"})
		if writes := w.Requests(cluster, func() { w.Apply().ExpectChanges(updates) }).Writes(); len(writes) > 0 {
			t.Errorf("the cluster is the same, but got %v", writes)
		}
	})
}

func TestAnUnknownConnectionToARebuiltClusterPlansUpdatesThatFollowIt(t *testing.T) {
	t.Parallel()
	other.PublishClusterInfo(t)
	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		name, token := applyOnControlPlane(t, w)
		uid, hash := register(t, other, name), w.Attr(workers, "ca_cert_hash")
		w.Var("control_plane", map[string]string{"kubeconfig": other.KubeconfigPath, "memory": "8G"})
		w.Apply().ExpectChanges(updates)
		if w.Attr(worker, "uid") != uid || w.Attr(workers, "ca_cert_hash") == hash || storedSecret(t, other, token) != token[7:] {
			t.Error("the node and the token should be those of the rebuilt cluster")
		}
		w.ExpectEmptyPlan()
	})
}
