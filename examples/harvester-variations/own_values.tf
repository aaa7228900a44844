resource "farrier_harvester_cloud_provider" "prod" {
  cloud_credential_id = var.cloud_credential_id
  namespace           = var.namespace
  guest_cluster_name  = var.prod
}

locals {
  node_config = yamldecode(farrier_harvester_cloud_provider.prod.machine_selector_config)
  charts      = yamldecode(farrier_harvester_cloud_provider.prod.chart_values)
}

resource "rancher2_cluster_v2" "prod" {
  name               = var.prod
  kubernetes_version = "v1.34.3+rke2r1"

  rke_config {
    machine_selector_config {
      config = yamlencode(merge(local.node_config, { protect-kernel-defaults = true }))
    }

    chart_values = yamlencode({
      harvester-cloud-provider = merge(local.charts["harvester-cloud-provider"], { replicasCount = 2 })
      rke2-calico              = { installation = { calicoNetwork = { mtu = 1450 } } }
    })
  }
}
