resource "farrier_patch" "metrics_server" {
  cluster     = "prod"
  api_version = "apps/v1"
  kind        = "Deployment"
  namespace   = "kube-system"
  name        = "metrics-server"

  type = "json"
  patch = [
    { op = "add", path = "/spec/template/spec/containers/0/args/-", value = "--metric-resolution=30s" },
  ]
}
