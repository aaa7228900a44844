data "farrier_server_version" "prod" {
  cluster = "prod"
}

output "version" {
  value = data.farrier_server_version.prod.version
}
