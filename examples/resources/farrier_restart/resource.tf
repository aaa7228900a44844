variable "settings_revision" {
  type = string
}

resource "farrier_restart" "shop" {
  cluster        = "prod"
  kind           = "Deployment"
  namespace      = "shop"
  label_selector = "app.kubernetes.io/part-of=shop"
  triggers       = { settings = var.settings_revision }

  wait {}
}
