data "farrier_mutating_webhook_configuration_v1" "example" {
  cluster = "prod"

  metadata {
    name = "injector"
  }
}

output "name" {
  value = data.farrier_mutating_webhook_configuration_v1.example.webhook[*].name
}
