resource "farrier_secret_v1" "values" {
  cluster = "prod"
  metadata {
    name      = "shop-values"
    namespace = "kube-system"
  }
  data_wo = { "values.yaml" = yamlencode({ password = var.password }) }
}

resource "farrier_manifest" "chart" {
  cluster = "prod"
  manifest = {
    apiVersion = "helm.cattle.io/v1"
    kind       = "HelmChart"
    metadata   = { name = "shop", namespace = "kube-system" }
    spec = {
      chart           = "oci://registry.example.com/charts/shop"
      version         = "1.0.0"
      targetNamespace = "shop"
      createNamespace = true
      failurePolicy   = "abort" # The default uninstalls a release that has failed.
      # A Secret without keys is ignored.
      valuesSecrets = [{ name = farrier_secret_v1.values.metadata[0].name, keys = ["values.yaml"] }]
    }
  }
}
