resource "farrier_config_map_v1" "settings" {
  cluster = "prod"

  metadata {
    name      = "settings"
    namespace = "shop"
  }
  data = { mode = "fast" }
}
