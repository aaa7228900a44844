resource "farrier_pod_disruption_budget" "web" {
  cluster = "prod"

  metadata {
    name      = "web"
    namespace = "shop"
  }
  spec {
    max_unavailable = 1
    selector {
      match_labels = { app = "web" }
    }
  }
}
