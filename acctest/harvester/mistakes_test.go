package harvester_test

import (
	"testing"

	"terraform-provider-farrier/acctest/harness"
)

func TestMistakesAreFoundWithoutACluster(t *testing.T) {
	t.Parallel()
	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		w.Config(`
resource "farrier_rancher_secret" "keys" {
  name    = "a"
  type    = "kubernetes.io/tls"
  data_wo = {
    "tls.crt" = "written-out"
  }
}
resource "farrier_rancher_secret" "type" {
  name                = "b"
  type                = "kubernetes.io/basic_auth"
  authorized_clusters = ["fleet-default/prod"]
  annotations         = { v2prov-secret-authorized-for-cluster = "prod" }
  data_wo             = { username = "a" }
}
resource "farrier_harvester_cloud_provider" "no_route" {
  namespace          = "vms"
  guest_cluster_name = "prod"
  server             = "192.0.2.10"
}
ephemeral "farrier_harvester_cloud_provider_kubeconfig" "named" {
  cloud_credential_id  = "harvester"
  namespace            = "vms"
  service_account_name = "prod"
}`)
		refused := w.Try("validate").ExpectError("needs the key tls.key", "there is no Secret type", "fleet-default/prod", "Set authorized_clusters",
			"harvester_cluster", "must be a URL", "and not its name")
		if refused.Says("written-out") {
			t.Errorf("an error quotes data_wo:\n%s", refused.Text())
		}
	})
}
