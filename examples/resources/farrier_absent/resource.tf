resource "farrier_absent" "kube_proxy" {
  cluster     = "prod"
  api_version = "apps/v1"
  kind        = "DaemonSet"
  namespace   = "kube-system"
  name        = "kube-proxy"
}
