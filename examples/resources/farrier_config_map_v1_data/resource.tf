resource "farrier_config_map_v1_data" "ingress" {
  cluster = "prod"

  metadata {
    name      = "ingress-nginx-controller"
    namespace = "ingress-nginx"
  }

  data = { use-forwarded-headers = "true" }
}
