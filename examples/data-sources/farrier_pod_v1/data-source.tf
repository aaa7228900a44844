data "farrier_pod_v1" "example" {
  cluster = "prod"

  metadata {
    name      = "web-0"
    namespace = "team"
  }
}

output "status" {
  value = data.farrier_pod_v1.example.status
}
