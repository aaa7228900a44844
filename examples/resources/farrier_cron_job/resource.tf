resource "farrier_cron_job" "report" {
  cluster = "prod"

  metadata {
    name      = "report"
    namespace = "shop"
  }
  spec {
    schedule = "0 3 * * *"
    job_template {
      metadata {}
      spec {
        template {
          metadata {}
          spec {
            container {
              name  = "report"
              image = "registry.example.com/report:1.0"
            }
          }
        }
      }
    }
  }
}
