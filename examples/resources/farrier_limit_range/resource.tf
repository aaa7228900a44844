resource "farrier_limit_range" "defaults" {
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
