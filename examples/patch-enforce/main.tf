resource "farrier_patch" "batch" {
  cluster        = "prod"
  api_version    = "apps/v1"
  kind           = "Deployment"
  namespace      = var.namespace
  label_selector = "tier=batch"
  enforce        = true

  merge_lists = { tolerations = ["key"] }
  patch = {
    spec = { template = { spec = {
      nodeSelector      = { pool = "spot" }
      priorityClassName = null
      tolerations       = [{ key = "spot", operator = "Exists" }]
    } } }
  }
}
