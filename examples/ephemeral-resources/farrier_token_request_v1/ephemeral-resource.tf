ephemeral "farrier_token_request_v1" "deployer" {
  cluster = "prod"

  metadata {
    name      = "deployer"
    namespace = "team"
  }

  spec {
    expiration_seconds = 3600
  }
}
