resource "farrier_runtime_class_v1" "gvisor" {
  cluster = "prod"

  metadata {
    name = "gvisor"
  }
  handler = "runsc"
}
