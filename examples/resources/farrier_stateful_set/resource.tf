resource "farrier_stateful_set" "database" {
  cluster = "prod"

  metadata {
    name      = "database"
    namespace = "shop"
  }
  spec {
    service_name = "database"
    selector {
      match_labels = { app = "database" }
    }
    template {
      metadata {
        labels = { app = "database" }
      }
      spec {
        container {
          name  = "database"
          image = "registry.example.com/database:1.0"
        }
      }
    }
    volume_claim_template {
      metadata {
        name = "data"
      }
      spec {
        access_modes = ["ReadWriteOnce"]
        resources {
          requests = { storage = "10Gi" }
        }
      }
    }
  }
}
