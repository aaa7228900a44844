data "farrier_endpoints_v1" "example" {
  cluster = "prod"

  metadata {
    name      = "kubernetes"
    namespace = "default"
  }
}

output "subset" {
  value = data.farrier_endpoints_v1.example.subset
}
