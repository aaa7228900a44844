variable "db_password" {
  type      = string
  ephemeral = true
  sensitive = true
}

resource "farrier_secret_v1" "db" {
  cluster = "prod"
  metadata {
    namespace = "shop"
    name      = "db"
  }
  data_wo = { password = var.db_password }
}

resource "farrier_restart" "web" {
  cluster   = "prod"
  kind      = "Deployment"
  namespace = "shop"
  name      = "web"
  triggers  = { secret = farrier_secret_v1.db.revision }
}
