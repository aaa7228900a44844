resource "farrier_patch" "kube_system" {
  cluster     = "prod"
  api_version = "v1"
  kind        = "Namespace"
  name        = "kube-system"

  patch = { metadata = { labels = { team = "platform" } } }
}

resource "farrier_patch" "cni_role" {
  cluster       = "prod"
  api_version   = "v1"
  kind          = "ServiceAccount"
  namespace     = "kube-system"
  name          = "cni"
  field_manager = "platform"

  patch = { metadata = { annotations = { "eks.amazonaws.com/role-arn" = "arn:aws:iam::111122223333:role/cni" } } }
}
