resource "farrier_storage_class" "fast" {
  cluster = "prod"

  metadata {
    name = "fast"
  }
  storage_provisioner = "csi.example.com"
  parameters          = { tier = "ssd" }
}
