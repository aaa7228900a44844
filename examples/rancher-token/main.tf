terraform {
  required_providers {
    farrier  = { source = "terraform.local/farrier/farrier" }
    rancher2 = { source = "rancher/rancher2" }
  }
}

variable "rancher_url" {
  type = string
}

variable "rancher_ca" {
  description = "Rancher's CA, unless the system trusts it."
  type        = string
  default     = null
}

variable "username" {
  type = string
}

variable "password" {
  type      = string
  ephemeral = true
  sensitive = true
}

variable "name" {
  type    = string
  default = "prod"
}

provider "farrier" {
  rancher {
    api_url  = var.rancher_url
    ca_certs = var.rancher_ca
    username = var.username
    password = var.password
  }
}

ephemeral "farrier_rancher_token" "run" {
  ttl = "2h"
}

provider "rancher2" {
  api_url   = ephemeral.farrier_rancher_token.run.api_url
  token_key = ephemeral.farrier_rancher_token.run.token_key
  ca_certs  = ephemeral.farrier_rancher_token.run.ca_certs
}

resource "rancher2_cluster_v2" "this" {
  name               = var.name
  kubernetes_version = "v1.34.3+rke2r1"

  rke_config {}
}
