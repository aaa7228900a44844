resource "farrier_namespace_v1" "shop" {
  cluster = "prod"

  metadata {
    name = "shop"
  }
}
