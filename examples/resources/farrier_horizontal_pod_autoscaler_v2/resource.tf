resource "farrier_horizontal_pod_autoscaler_v2" "web" {
  cluster = "prod"

  metadata {
    name      = "web"
    namespace = "shop"
  }
  spec {
    max_replicas = 10
    scale_target_ref {
      api_version = "apps/v1"
      kind        = "Deployment"
      name        = "web"
    }
    metric {
      type = "Resource"
      resource {
        name = "memory"
        target {
          type                = "Utilization"
          average_utilization = 70
        }
      }
    }
  }
}
