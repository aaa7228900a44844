resource "farrier_csi_driver_v1" "example" {
  cluster = "prod"

  metadata {
    name = "csi.example.com"
  }
  spec {
    attach_required = false
  }
}
