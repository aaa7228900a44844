data "farrier_config_map" "example" {
  cluster = "prod"

  metadata {
    name      = "settings"
    namespace = "team"
  }
}

output "data" {
  value = data.farrier_config_map.example.data
}
