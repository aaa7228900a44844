data "farrier_persistent_volume_claim_v1" "example" {
  cluster = "prod"

  metadata {
    name      = "data"
    namespace = "team"
  }
}

output "volume_name" {
  value = data.farrier_persistent_volume_claim_v1.example.spec[0].volume_name
}
