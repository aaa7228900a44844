resource "farrier_config_map" "settings" {
  cluster = "prod"

  metadata {
    name      = "settings"
    namespace = "shop"
  }
  data = { mode = "fast" }
}
