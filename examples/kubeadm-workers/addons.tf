resource "farrier_bundle" "addons" {
  cluster   = "lab"
  name      = "addons"
  namespace = "kube-system"
  paths     = ["${path.module}/addons.yaml"]
}
