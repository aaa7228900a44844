resource "farrier_endpoints_v1" "database" {
  cluster = "prod"

  metadata {
    name      = "database"
    namespace = "shop"
  }
  subset {
    address {
      ip = "192.0.2.10"
    }
    port {
      port = 5432
    }
  }
}
