terraform {
  required_version = ">= 1.11"
  required_providers {
    farrier = { source = "terraform.local/farrier/farrier" }
  }
}

variable "kubeconfig_path" {
  type = string
}

variable "password" {
  type      = string
  ephemeral = true
  sensitive = true
}

provider "farrier" {
  cluster {
    cluster_name = "prod"
    config_path  = var.kubeconfig_path
  }
}
