terraform {
  required_version = ">= 1.11"
  required_providers {
    farrier = { source = "terraform.local/farrier/farrier" }
  }
}

variable "kubeconfig_paths" {
  description = "The path of each cluster's kubeconfig, by the cluster's name."
  type        = map(string)
}

variable "password" {
  type      = string
  ephemeral = true
  sensitive = true
}

provider "farrier" {
  dynamic "cluster" {
    for_each = var.kubeconfig_paths
    content {
      cluster_name = cluster.key
      config_path  = cluster.value
    }
  }
}
