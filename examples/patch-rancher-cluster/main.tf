resource "rancher2_cluster_v2" "this" {
  name               = var.name
  kubernetes_version = var.kubernetes_version

  rke_config {
    machine_pools {
      name        = "workers"
      worker_role = true
      quantity    = 2
      machine_config {
        kind = var.machine_config.kind
        name = var.machine_config.name
      }
    }
  }
}

# rancher2 13.1.4 has no argument for a pool's autoscaling range.
resource "farrier_patch" "autoscaling" {
  cluster     = "local"
  api_version = "provisioning.cattle.io/v1"
  kind        = "Cluster"
  namespace   = rancher2_cluster_v2.this.fleet_namespace
  name        = rancher2_cluster_v2.this.name

  patch = {
    spec = { rkeConfig = {
      machinePools = [{ name = "workers", autoscalingMinSize = 2, autoscalingMaxSize = 10 }]
    } }
  }
  merge_lists = { machinePools = ["name"] }

  # The rancher2 provider owns the object's annotations, so the record is kept elsewhere.
  record_in = "secret"

  # Each update by rancher2 rewrites the whole object. This puts the patch back in the same apply.
  lifecycle {
    replace_triggered_by = [rancher2_cluster_v2.this]
  }
}
