data "farrier_storage_class" "example" {
  cluster = "prod"

  metadata {
    name = "standard"
  }
}

output "storage_provisioner" {
  value = data.farrier_storage_class.example.storage_provisioner
}
