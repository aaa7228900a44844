# Also by hand: terraform apply -invoke=action.farrier_restart.web
action "farrier_restart" "web" {
  config {
    cluster   = "prod"
    kind      = "Deployment"
    namespace = "shop"
    name      = "web"
  }
}

variable "mode" {
  type = string
}

resource "farrier_config_map_v1" "settings" {
  cluster = "prod"
  metadata {
    namespace = "shop"
    name      = "settings"
  }
  data = { mode = var.mode }

  lifecycle {
    action_trigger {
      events  = [after_update]
      actions = [action.farrier_restart.web]
    }
  }
}
