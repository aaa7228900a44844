resource "farrier_limit_range_v1" "defaults" {
  cluster = "prod"

  metadata {
    name      = "defaults"
    namespace = "shop"
  }
  spec {
    limit {
      type    = "Container"
      default = { memory = "256Mi" }
    }
  }
}
