resource "farrier_namespace" "shop" {
  cluster = "prod"

  metadata {
    name = "shop"
  }
}
