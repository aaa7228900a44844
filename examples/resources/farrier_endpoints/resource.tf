resource "farrier_endpoints" "database" {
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
