terraform {
  required_version = ">= 1.11"
  required_providers {
    farrier = { source = "terraform.local/farrier/farrier" }
  }
}

variable "clusters" {
  type = map(object({ host = string, ca_certificate = string }))
}

variable "tokens" {
  type      = map(string)
  ephemeral = true
  sensitive = true
}

provider "farrier" {
  dynamic "cluster" {
    for_each = var.clusters
    content {
      cluster_name           = cluster.key
      host                   = cluster.value.host
      cluster_ca_certificate = cluster.value.ca_certificate
      token                  = var.tokens[cluster.key]
      when_unreachable       = "defer"
    }
  }
}

variable "namespace" {
  type    = string
  default = "platform"
}

# A cluster has to stay declared for the apply that destroys its resources.
variable "retiring" {
  type    = set(string)
  default = []
}

locals {
  active = setsubtract(keys(var.clusters), var.retiring)
}

resource "farrier_manifest" "namespace" {
  for_each = local.active
  cluster  = each.key
  manifest = {
    apiVersion = "v1"
    kind       = "Namespace"
    metadata   = { name = var.namespace }
  }
}

resource "farrier_manifest" "settings" {
  for_each = local.active
  cluster  = each.key
  manifest = {
    apiVersion = "v1"
    kind       = "ConfigMap"
    metadata = {
      name      = "settings"
      namespace = farrier_manifest.namespace[each.key].manifest.metadata.name
    }
    data = { cluster = each.key }
  }
}
