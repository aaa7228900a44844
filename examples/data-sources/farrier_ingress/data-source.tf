data "farrier_ingress" "example" {
  cluster = "prod"

  metadata {
    name      = "web"
    namespace = "team"
  }
}

output "ingress" {
  value = data.farrier_ingress.example.status[0].load_balancer[0].ingress
}
