data "farrier_secret_v1" "example" {
  cluster = "prod"

  metadata {
    name      = "registry"
    namespace = "team"
  }
}

output "type" {
  value = data.farrier_secret_v1.example.type
}
