variable "proxy_url" {
  type      = string
  ephemeral = true
  sensitive = true
}

# A custom cluster, which nodes join with the commands of farrier_cluster_registration.
resource "farrier_rancher_cluster_v2" "prod" {
  name               = "prod"
  kubernetes_version = "v1.34.3+rke2r1"

  agent_env_vars {
    name     = "HTTPS_PROXY"
    value_wo = var.proxy_url
  }

  rke_config {
    machine_global_config = yamlencode({ cni = "cilium" })
  }
}

# Keeps the cluster that rancher2 made, and takes its secrets out of the state.
moved {
  from = rancher2_cluster_v2.prod
  to   = farrier_rancher_cluster_v2.prod
}
