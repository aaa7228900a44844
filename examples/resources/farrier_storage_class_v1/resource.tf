resource "farrier_storage_class_v1" "fast" {
  cluster = "prod"

  metadata {
    name = "fast"
  }
  storage_provisioner = "csi.example.com"
  parameters          = { tier = "ssd" }
}
