data "farrier_namespace" "example" {
  cluster = "prod"

  metadata {
    name = "kube-system"
  }
}

output "uid" {
  value = data.farrier_namespace.example.metadata[0].uid
}
