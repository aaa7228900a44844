data "farrier_ingress_v1" "example" {
  cluster = "prod"

  metadata {
    name      = "web"
    namespace = "team"
  }
}

output "ingress" {
  value = data.farrier_ingress_v1.example.status[0].load_balancer[0].ingress
}
