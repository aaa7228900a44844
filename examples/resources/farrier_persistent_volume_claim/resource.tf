resource "farrier_persistent_volume_claim" "uploads" {
  cluster = "prod"

  metadata {
    name      = "uploads"
    namespace = "shop"
  }
  spec {
    access_modes = ["ReadWriteOnce"]
    resources {
      requests = { storage = "10Gi" }
    }
  }
}
