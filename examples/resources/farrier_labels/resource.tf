resource "farrier_labels" "system" {
  cluster     = "prod"
  api_version = "v1"
  kind        = "Namespace"

  metadata {
    name = "kube-system"
  }

  labels = { team = "platform" }
}
