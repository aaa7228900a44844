resource "farrier_pod" "tools" {
  cluster = "prod"

  metadata {
    name      = "tools"
    namespace = "shop"
  }
  spec {
    container {
      name  = "tools"
      image = "registry.example.com/tools:1.0"
    }
  }
}
