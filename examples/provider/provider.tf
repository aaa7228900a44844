terraform {
  required_providers {
    farrier = { source = "terraform.local/farrier/farrier" }
  }
}

variable "rancher_token" {
  type      = string
  ephemeral = true
  sensitive = true
}

variable "clusters" {
  type      = map(object({ host = string, ca = string, token = string }))
  ephemeral = true
}

provider "farrier" {
  # Every cluster that this Rancher manages needs no block of its own.
  rancher {
    api_url   = "https://rancher.example.com"
    token_key = var.rancher_token
  }

  dynamic "cluster" {
    for_each = var.clusters
    content {
      cluster_name           = cluster.key
      host                   = cluster.value.host
      cluster_ca_certificate = cluster.value.ca
      token                  = cluster.value.token
    }
  }
}
