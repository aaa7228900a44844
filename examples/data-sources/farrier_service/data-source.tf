data "farrier_service" "example" {
  cluster = "prod"

  metadata {
    name      = "web"
    namespace = "team"
  }
}

output "cluster_ip" {
  value = data.farrier_service.example.spec[0].cluster_ip
}
