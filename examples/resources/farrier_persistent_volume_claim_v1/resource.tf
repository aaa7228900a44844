resource "farrier_persistent_volume_claim_v1" "uploads" {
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
