data "farrier_pod" "example" {
  cluster = "prod"

  metadata {
    name      = "web-0"
    namespace = "team"
  }
}

output "status" {
  value = data.farrier_pod.example.status
}
