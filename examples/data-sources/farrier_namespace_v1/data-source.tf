data "farrier_namespace_v1" "example" {
  cluster = "prod"

  metadata {
    name = "kube-system"
  }
}

output "uid" {
  value = data.farrier_namespace_v1.example.metadata[0].uid
}
