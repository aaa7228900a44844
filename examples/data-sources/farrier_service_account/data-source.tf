data "farrier_service_account" "example" {
  cluster = "prod"

  metadata {
    name      = "deployer"
    namespace = "team"
  }
}

output "name" {
  value = data.farrier_service_account.example.image_pull_secret[*].name
}
