variable "password" {
  type      = string
  ephemeral = true
  sensitive = true
}

resource "farrier_secret" "database" {
  cluster = "prod"

  metadata {
    name      = "database"
    namespace = "shop"
  }
  data    = { user = "shop" }
  data_wo = { password = var.password } # never stored; a new value or drift rewrites it
}
