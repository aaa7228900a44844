resource "farrier_absent" "aws_node" {
  cluster     = "prod"
  api_version = "apps/v1"
  kind        = "DaemonSet"
  namespace   = "kube-system"
  name        = "aws-node"
}
