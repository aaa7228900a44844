resource "farrier_pod_v1" "tools" {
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
