resource "farrier_ingress_class_v1" "public" {
  cluster = "prod"

  metadata {
    name = "public"
  }
  spec {
    controller = "example.com/ingress"
  }
}
