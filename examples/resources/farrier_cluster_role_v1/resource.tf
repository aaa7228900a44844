resource "farrier_cluster_role_v1" "reader" {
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
