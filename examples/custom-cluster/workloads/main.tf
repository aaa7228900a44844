terraform {
  required_providers {
    kubernetes = { source = "hashicorp/kubernetes" }
  }
}

variable "credentials" {
  type      = object({ host = string, token = string, cluster_ca_certificate = string })
  ephemeral = true
  sensitive = true
}

variable "cluster_id" {
  type = string
}

provider "kubernetes" {
  host                   = var.credentials.host
  token                  = var.credentials.token
  cluster_ca_certificate = var.credentials.cluster_ca_certificate
}

resource "terraform_data" "cluster" {
  triggers_replace = var.cluster_id
}

resource "kubernetes_config_map_v1" "welcome" {
  metadata {
    name      = "welcome"
    namespace = "default"
  }
  data = { message = "Made with a token that is gone by now." }

  # A rebuilt cluster is empty, which the kubernetes provider would notice only in the next plan.
  lifecycle {
    replace_triggered_by = [terraform_data.cluster]
  }
}
