resource "farrier_patch" "argocd" {
  cluster     = "prod"
  api_version = "v1"
  kind        = "ConfigMap"
  namespace   = "argocd"
  name        = "argocd-cm"

  patch = { data = { url = "https://argocd.example.com", "admin.enabled" = "false" } }
}

resource "farrier_patch" "coredns_custom" {
  cluster     = "prod"
  api_version = "v1"
  kind        = "ConfigMap"
  namespace   = "kube-system"
  name        = "coredns-custom"

  patch = <<-YAML
    data:
      corp.server: |
        corp.example.com:53 {
          forward . 192.0.2.53
        }
  YAML
}
