ephemeral "farrier_resource" "certificate" {
  cluster     = "prod"
  api_version = "v1"
  kind        = "Secret"
  metadata {
    name      = "wildcard-tls"
    namespace = "default"
  }
}

# Copies the Secret to another cluster, and again whenever it is renewed.
resource "farrier_manifest" "certificate" {
  cluster = "edge"
  manifest = {
    apiVersion = "v1"
    kind       = "Secret"
    type       = "kubernetes.io/tls"
    metadata   = { name = "wildcard-tls", namespace = "default" }
  }
  manifest_wo = { data = ephemeral.farrier_resource.certificate.object.data }
}
