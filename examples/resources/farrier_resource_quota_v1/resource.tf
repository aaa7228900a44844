resource "farrier_resource_quota_v1" "budget" {
  cluster = "prod"

  metadata {
    name      = "budget"
    namespace = "shop"
  }
  spec {
    hard = { pods = 50 }
  }
}
