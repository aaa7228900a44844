data "farrier_service_account_v1" "example" {
  cluster = "prod"

  metadata {
    name      = "deployer"
    namespace = "team"
  }
}

output "name" {
  value = data.farrier_service_account_v1.example.image_pull_secret[*].name
}
