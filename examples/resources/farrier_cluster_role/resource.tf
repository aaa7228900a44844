resource "farrier_cluster_role" "reader" {
  cluster = "prod"

  metadata {
    name = "reader"
  }
  rule {
    api_groups = [""]
    resources  = ["nodes"]
    verbs      = ["get", "list"]
  }
}
