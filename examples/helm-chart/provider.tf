terraform {
  required_version = ">= 1.11"
  required_providers {
    farrier = { source = "terraform.local/farrier/farrier" }
    helm    = { source = "hashicorp/helm", version = "~> 3.1" }
  }
}

variable "clusters" {
  type = map(object({ kubeconfig_path = string, kube_version = string }))
}

variable "namespace" {
  type    = string
  default = "shop"
}

variable "values" {
  description = "The chart's values, as YAML."
  type        = string
  default     = "replicas: 2"
}

provider "farrier" {
  dynamic "cluster" {
    for_each = var.clusters
    content {
      cluster_name = cluster.key
      config_path  = cluster.value.kubeconfig_path
    }
  }
}
