resource "farrier_ingress_class" "public" {
  cluster = "prod"

  metadata {
    name = "public"
  }
  spec {
    controller = "example.com/ingress"
  }
}
