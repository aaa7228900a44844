package harvester_test

import (
	"fmt"
	"testing"

	"terraform-provider-farrier/acctest/harness"
	"terraform-provider-farrier/acctest/sandbox"
)

func TestNewContentIsRefusedForASecretThatItsClusterUsesFromAnotherNamespace(t *testing.T) {
	t.Parallel()
	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		l, guest := newLab(t, "v1.7.0"), sandbox.Name("guest")
		l.serve(w)
		w.Var("guest", guest)
		w.Var("at", "1")
		w.Var("team", "a")
		w.Canary("key")
		w.Config(`
resource "farrier_harvester_cloud_provider" "prod" {
  cloud_credential_id = var.credential
  namespace           = var.namespace
  guest_cluster_name  = var.guest
  secret_namespace    = var.namespace
  secret_name         = "kubeconfig"
  rotate_when_changed = { at = var.at }
}
resource "farrier_rancher_secret" "s3" {
  namespace           = var.namespace
  name                = "s3"
  labels              = { team = var.team }
  authorized_clusters = [var.guest]
  data_wo             = { secretKey = var.key }
}`)
		w.Apply()
		server.Apply(t, fmt.Sprintf(`
apiVersion: provisioning.cattle.io/v1
kind: Cluster
metadata: {name: %s, namespace: fleet-default}
spec:
  rkeConfig:
    machineSelectorConfig: [{config: {cloud-provider-config: "secret://%[2]s:kubeconfig"}}]
    etcd: {s3: {cloudCredentialName: "%[2]s:s3"}}`, guest, l.namespace))

		w.Var("team", "b")
		w.ExpectPlan(harness.Changes{"farrier_rancher_secret.s3": harness.Update})

		w.Var("at", "2")
		w.Canary("key")
		w.PlanError("would not reach the nodes of fleet-default/"+guest, `Set secret_namespace = "fleet-default"`, `Set namespace = "fleet-default"`)
	})
}
