resource "farrier_patch" "aws_node" {
  cluster     = "prod"
  api_version = "apps/v1"
  kind        = "DaemonSet"
  namespace   = "kube-system"
  name        = "aws-node"

  patch = {
    spec = { template = { spec = {
      serviceAccountName = "cni"
      containers = [{
        name    = "aws-node"
        envFrom = [{ configMapRef = { name = "proxy" } }]
        env = [
          { name = "ENABLE_PREFIX_DELEGATION", value = "true" },
          { name = "WARM_ENI_TARGET", value = "0" },
        ]
      }]
    } } }
  }
  merge_lists = { envFrom = [] } # containers and env merge by name already
}
