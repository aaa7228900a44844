terraform {
  required_providers {
    farrier = { source = "terraform.local/farrier/farrier" }
  }
}

variable "kubeconfig_path" {
  type = string
}

variable "namespace" {
  type    = string
  default = "jobs"
}

provider "farrier" {
  cluster {
    cluster_name = "prod"
    config_path  = var.kubeconfig_path
  }
}
