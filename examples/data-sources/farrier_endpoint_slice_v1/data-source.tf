data "farrier_endpoint_slice_v1" "example" {
  cluster = "prod"

  metadata {
    name      = "kubernetes"
    namespace = "default"
  }
}

output "addresses" {
  value = data.farrier_endpoint_slice_v1.example.endpoint[*].addresses
}
