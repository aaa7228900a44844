resource "farrier_endpoint_slice_v1" "database" {
  cluster = "prod"

  metadata {
    name      = "database"
    namespace = "shop"
  }
  address_type = "IPv4"
  endpoint {
    addresses = ["192.0.2.10"]
  }
  port {
    port = 5432
  }
}
