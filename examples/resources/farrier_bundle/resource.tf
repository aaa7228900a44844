resource "farrier_bundle" "argocd" {
  for_each         = toset(["prod", "staging"])
  cluster          = each.key
  name             = "argocd"
  namespace        = "argocd"
  create_namespace = true
  paths            = ["${path.module}/install.yaml"]
  computed_fields  = ["Deployment/argocd-server:spec.replicas"]

  wait {}
}
