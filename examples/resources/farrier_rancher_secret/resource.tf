variable "registry_password" {
  type      = string
  ephemeral = true
  sensitive = true
}

# Give its name to auth_config_secret_name in the cluster's registries block.
resource "farrier_rancher_secret" "registry" {
  name    = "prod-registry"
  type    = "rke.cattle.io/auth-config"
  data_wo = { username = "robot", password = var.registry_password }

  authorized_clusters = ["prod"]
}
