resource "farrier_daemonset" "agent" {
  cluster = "prod"

  metadata {
    name      = "agent"
    namespace = "shop"
  }
  spec {
    selector {
      match_labels = { app = "agent" }
    }
    template {
      metadata {
        labels = { app = "agent" }
      }
      spec {
        container {
          name  = "agent"
          image = "registry.example.com/agent:1.0"
        }
      }
    }
  }
}
