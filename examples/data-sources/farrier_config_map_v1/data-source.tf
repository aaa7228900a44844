data "farrier_config_map_v1" "example" {
  cluster = "prod"

  metadata {
    name      = "settings"
    namespace = "team"
  }
}

output "data" {
  value = data.farrier_config_map_v1.example.data
}
