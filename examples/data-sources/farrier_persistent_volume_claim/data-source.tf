data "farrier_persistent_volume_claim" "example" {
  cluster = "prod"

  metadata {
    name      = "data"
    namespace = "team"
  }
}

output "volume_name" {
  value = data.farrier_persistent_volume_claim.example.spec[0].volume_name
}
