resource "farrier_job" "migrate" {
  cluster = "prod"

  metadata {
    name      = "migrate"
    namespace = "shop"
  }
  spec {
    template {
      metadata {}
      spec {
        container {
          name  = "migrate"
          image = "registry.example.com/migrate:1.0"
        }
      }
    }
  }
  timeouts {
    create = "30m"
  }
}
