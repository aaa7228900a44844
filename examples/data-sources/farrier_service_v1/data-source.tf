data "farrier_service_v1" "example" {
  cluster = "prod"

  metadata {
    name      = "web"
    namespace = "team"
  }
}

output "cluster_ip" {
  value = data.farrier_service_v1.example.spec[0].cluster_ip
}
