variable "oidc_client_secret" {
  type      = string
  ephemeral = true
  sensitive = true
}

resource "farrier_patch" "argocd_secret" {
  cluster     = "prod"
  api_version = "v1"
  kind        = "Secret"
  namespace   = "argocd"
  name        = "argocd-secret"

  patch_wo = { stringData = { "oidc.clientSecret" = var.oidc_client_secret } }
}
