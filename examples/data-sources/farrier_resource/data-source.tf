data "farrier_resource" "ingress" {
  cluster     = "prod"
  api_version = "v1"
  kind        = "Service"
  metadata {
    name      = "ingress-nginx-controller"
    namespace = "ingress-nginx"
  }
  wait {
    fields = { "status.loadBalancer.ingress[0].ip" = "*" }
  }
}

output "ingress_ip" {
  value = data.farrier_resource.ingress.object.status.loadBalancer.ingress[0].ip
}
