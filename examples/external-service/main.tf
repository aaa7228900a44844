# Publishes servers outside the cluster through its ingress. Any of these may be null or empty.
variable "addresses" {
  type    = list(string)
  default = []
}

variable "ingress_class" {
  type    = string
  default = null
}

variable "ingress_annotations" {
  type    = map(string)
  default = {}
}

variable "tls_secret" {
  type    = string
  default = null
}

variable "namespace" {
  type    = string
  default = "default"
}

resource "farrier_manifest" "service" {
  cluster = "prod"
  manifest = {
    apiVersion = "v1"
    kind       = "Service"
    metadata   = { name = "legacy", namespace = var.namespace }
    spec       = { ports = [{ name = "http", port = 80, targetPort = 8080 }] }
  }
}

resource "farrier_manifest" "endpoints" {
  cluster = "prod"
  manifest = {
    apiVersion = "v1"
    kind       = "Endpoints"
    metadata   = { name = farrier_manifest.service.manifest.metadata.name, namespace = var.namespace }
    subsets = length(coalesce(var.addresses, [])) == 0 ? [] : [{
      addresses = [for ip in var.addresses : { ip = ip }]
      ports     = [{ name = "http", port = 8080 }]
    }]
  }
}

resource "farrier_manifest" "ingress" {
  cluster = "prod"
  manifest = {
    apiVersion = "networking.k8s.io/v1"
    kind       = "Ingress"
    metadata   = { name = "legacy", namespace = var.namespace, annotations = var.ingress_annotations }
    spec = {
      ingressClassName = var.ingress_class
      tls              = var.tls_secret == null ? [] : [{ hosts = ["legacy.example.com"], secretName = var.tls_secret }]
      rules = [{
        host = "legacy.example.com"
        http = { paths = [{
          path     = "/"
          pathType = "Prefix"
          backend  = { service = { name = farrier_manifest.service.manifest.metadata.name, port = { name = "http" } } }
        }] }
      }]
    }
  }
}
