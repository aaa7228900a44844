resource "farrier_api_service" "metrics" {
  cluster = "prod"

  metadata {
    name = "v1.metrics.example.com"
  }
  spec {
    group                  = "metrics.example.com"
    version                = "v1"
    group_priority_minimum = 100
    version_priority       = 100
    service {
      name      = "metrics"
      namespace = "monitoring"
    }
  }
}
