resource "farrier_harvester_cloud_provider" "prod" {
  cloud_credential_id = "cattle-global-data:cc-x7k2p"
  namespace           = "vms"
  guest_cluster_name  = "prod"

  # Change this to issue a new token.
  rotate_when_changed = { generation = "1" }
}

resource "rancher2_cluster_v2" "prod" {
  name               = "prod"
  kubernetes_version = "v1.34.3+rke2r1"

  rke_config {
    machine_selector_config {
      config = farrier_harvester_cloud_provider.prod.machine_selector_config
    }
    chart_values = farrier_harvester_cloud_provider.prod.chart_values
  }
}
