terraform {
  required_providers {
    farrier  = { source = "terraform.local/farrier/farrier" }
    rancher2 = { source = "rancher/rancher2" }
  }
}

# Both providers read RANCHER_URL and RANCHER_TOKEN_KEY.
provider "farrier" {
  rancher {}
}

variable "name" {
  type    = string
  default = "prod"
}

variable "kubernetes_version" {
  type    = string
  default = "v1.34.2+rke2r1"
}

variable "machine_config" {
  description = "The kind and name of a rancher2_machine_config_v2."
  type        = object({ kind = string, name = string })
}
