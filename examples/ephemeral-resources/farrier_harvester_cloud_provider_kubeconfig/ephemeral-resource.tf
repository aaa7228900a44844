ephemeral "farrier_harvester_cloud_provider_kubeconfig" "edge" {
  cloud_credential_id  = "cattle-global-data:cc-x7k2p"
  namespace            = "vms"
  service_account_name = "edge"
}

resource "farrier_rancher_secret" "edge" {
  name                = "edge-cloud-config"
  data_wo             = { credential = ephemeral.farrier_harvester_cloud_provider_kubeconfig.edge.kubeconfig }
  authorized_clusters = ["edge"]
}
