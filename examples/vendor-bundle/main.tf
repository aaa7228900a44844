resource "farrier_bundle" "agent" {
  cluster   = "prod"
  name      = "agent"
  namespace = "agent" # for the objects that name none, and for the inventory
  paths     = ["${path.module}/bundle.yaml"]
}
