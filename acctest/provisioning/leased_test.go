package provisioning_test

import (
	"testing"

	"terraform-provider-farrier/acctest/harness"
)

func TestATokenThatEndsWithTheRunIsRefusedInACredentialAndInACloudProviderConfig(t *testing.T) {
	t.Parallel()
	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		l := newRancher(t)
		l.addHarvester()
		l.serve(w, l.Admin)
		w.Var("harvester", l.harvester.ID)
		w.Config(`
ephemeral "farrier_cluster_credentials" "harvester" {
  cluster = var.harvester
}
resource "farrier_rancher_cloud_credential" "harvester" {
  name      = "short-lived"
  driver    = "harvester"
  config    = { clusterId = var.harvester, clusterType = "imported" }
  config_wo = { kubeconfigContent = ephemeral.farrier_cluster_credentials.harvester.kubeconfig }
}` + clusterNamed(clusterAddress, "short-lived", `
rke_config {
  machine_selector_config {
    config_wo = { cloud-provider-config = ephemeral.farrier_cluster_credentials.harvester.kubeconfig }
  }
}`))
		w.PlanError("revoked when this run ends", "set harvester_cluster in place of driver", "Use harvester_cloud_provider")
	})
}
