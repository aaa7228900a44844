resource "farrier_csi_driver" "example" {
  cluster = "prod"

  metadata {
    name = "csi.example.com"
  }
  spec {
    attach_required = false
  }
}
