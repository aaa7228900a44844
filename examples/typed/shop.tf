resource "farrier_namespace_v1" "shop" {
  for_each = var.kubeconfig_paths
  cluster  = each.key

  metadata {
    generate_name = "shop-"
    labels        = { team = "shop" }
  }
}

resource "farrier_secret_v1" "database" {
  for_each = farrier_namespace_v1.shop
  cluster  = each.key

  metadata {
    name      = "database"
    namespace = each.value.metadata[0].name
  }
  data_wo = { password = var.password }
}
