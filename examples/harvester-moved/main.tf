resource "farrier_harvester_cloud_provider" "prod" {
  cloud_credential_id = data.rancher2_cloud_credential.harvester.id
  namespace           = "vms"
  guest_cluster_name  = "prod"
}

resource "farrier_rancher_cluster_v2" "prod" {
  name               = "prod"
  kubernetes_version = "v1.34.3+rke2r1"

  rke_config {
    machine_selector_config {
      config = farrier_harvester_cloud_provider.prod.machine_selector_config
    }
    chart_values = farrier_harvester_cloud_provider.prod.chart_values

    machine_pools {
      name                         = "all"
      cloud_credential_secret_name = data.rancher2_cloud_credential.harvester.id
      control_plane_role           = true
      etcd_role                    = true
      worker_role                  = true
      quantity                     = 3

      machine_config {
        kind = farrier_rancher_machine_config_v2.prod.kind
        name = farrier_rancher_machine_config_v2.prod.name
      }
    }
  }
}
