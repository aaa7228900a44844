resource "farrier_secret_v1_data" "argocd" {
  cluster = "prod"

  metadata {
    name      = "argocd-secret"
    namespace = "argocd"
  }

  data_wo = { "oidc.clientSecret" = var.client_secret }
}
