resource "farrier_patch" "coredns" {
  cluster     = "prod"
  api_version = "apps/v1"
  kind        = "Deployment"
  namespace   = "kube-system"
  name        = "coredns"

  patch = {
    spec = { template = {
      metadata = { annotations = { "eks.amazonaws.com/compute-type" = null } }
      spec     = { tolerations = [{ key = "system", operator = "Exists", effect = "NoSchedule" }] }
    } }
  }
  merge_lists = { tolerations = ["key", "effect"] }
}
