resource "farrier_resource_quota" "budget" {
  cluster = "prod"

  metadata {
    name      = "budget"
    namespace = "shop"
  }
  spec {
    hard = { pods = 50 }
  }
}
