list "farrier_deployment_v1" "shop" {
  provider = farrier
  config {
    cluster   = "prod"
    namespace = "shop"
  }
}
