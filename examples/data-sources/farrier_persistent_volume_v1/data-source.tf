data "farrier_persistent_volume_v1" "example" {
  cluster = "prod"

  metadata {
    name = "archive"
  }
}

output "capacity" {
  value = data.farrier_persistent_volume_v1.example.spec[0].capacity
}
