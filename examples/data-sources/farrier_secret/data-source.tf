data "farrier_secret" "example" {
  cluster = "prod"

  metadata {
    name      = "registry"
    namespace = "team"
  }
}

output "type" {
  value = data.farrier_secret.example.type
}
