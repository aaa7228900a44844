resource "farrier_service_account" "web" {
  cluster = "prod"

  metadata {
    name      = "web"
    namespace = "shop"
  }
  image_pull_secret {
    name = "registry"
  }
}
