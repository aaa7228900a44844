ephemeral "farrier_harvester_cloud_provider_kubeconfig" "edge" {
  cloud_credential_id  = var.cloud_credential_id
  namespace            = var.namespace
  service_account_name = var.edge
}

resource "farrier_rancher_secret" "edge" {
  name                = "${var.edge}-cloud-config"
  data_wo             = { credential = ephemeral.farrier_harvester_cloud_provider_kubeconfig.edge.kubeconfig }
  authorized_clusters = [var.edge]
}

resource "rancher2_cluster_v2" "edge" {
  name               = var.edge
  kubernetes_version = "v1.34.3+rke2r1"

  rke_config {
    machine_selector_config {
      config = yamlencode({
        cloud-provider-name   = "harvester"
        cloud-provider-config = farrier_rancher_secret.edge.reference
      })
    }

    chart_values = yamlencode({
      harvester-cloud-provider = {
        cloudConfigPath = "/var/lib/rancher/rke2/etc/config-files/cloud-provider-config"
        global          = { cattle = { clusterName = var.edge } }
      }
    })
  }
}
