# Rancher copies the cluster's spec to appliedSpec once every node has it.
data "farrier_resource" "nodes_updated" {
  cluster     = "local"
  api_version = "rke.cattle.io/v1"
  kind        = "RKEControlPlane"

  metadata {
    namespace = rancher2_cluster_v2.this.fleet_namespace
    name      = rancher2_cluster_v2.this.name
  }

  wait {
    fields = {
      "status.appliedSpec.machineSelectorConfig[1].config.revision" = "^${farrier_harvester_cloud_provider.this.revision}$"
    }
  }

  timeouts {
    read = "1h"
  }
}

# These pods read the kubeconfig only when they start.
resource "farrier_restart" "readers" {
  for_each = {
    harvester-cloud-provider         = "Deployment"
    harvester-csi-driver-controllers = "Deployment"
    harvester-csi-driver             = "DaemonSet"
  }

  cluster   = rancher2_cluster_v2.this.id
  kind      = each.value
  namespace = "kube-system"
  name      = each.key
  triggers  = { kubeconfig = farrier_harvester_cloud_provider.this.revision }

  depends_on = [data.farrier_resource.nodes_updated]
}
