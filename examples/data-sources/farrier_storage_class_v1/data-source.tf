data "farrier_storage_class_v1" "example" {
  cluster = "prod"

  metadata {
    name = "standard"
  }
}

output "storage_provisioner" {
  value = data.farrier_storage_class_v1.example.storage_provisioner
}
