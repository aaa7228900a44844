resource "farrier_env" "coredns" {
  cluster     = "prod"
  api_version = "apps/v1"
  kind        = "Deployment"
  container   = "coredns"

  metadata {
    name      = "coredns"
    namespace = "kube-system"
  }

  env {
    name  = "GOMAXPROCS"
    value = "2"
  }
}
