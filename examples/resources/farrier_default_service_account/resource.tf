resource "farrier_default_service_account" "team" {
  cluster = "prod"

  metadata {
    namespace = "team"
  }

  automount_service_account_token = false
}
