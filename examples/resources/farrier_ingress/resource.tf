resource "farrier_ingress" "web" {
  cluster = "prod"

  metadata {
    name      = "web"
    namespace = "shop"
  }
  spec {
    backend {
      service_name = "web"
      service_port = 80
    }
  }
}
