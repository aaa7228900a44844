resource "farrier_persistent_volume_v1" "archive" {
  cluster = "prod"

  metadata {
    name = "archive"
  }
  spec {
    access_modes = ["ReadWriteMany"]
    capacity     = { storage = "100Gi" }
    persistent_volume_source {
      nfs {
        server = "192.0.2.20"
        path   = "/archive"
      }
    }
  }
}
