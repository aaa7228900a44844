terraform {
  required_version = ">= 1.11"
  required_providers {
    farrier = { source = "terraform.local/farrier/farrier" }
  }
}

# Reads RANCHER_URL and RANCHER_TOKEN_KEY.
provider "farrier" {
  rancher {}
}

variable "name" {
  type    = string
  default = "prod"
}

variable "harvester" {
  description = "The name of the Harvester cluster in Rancher."
  type        = string
  default     = "harvester"
}

variable "vm_namespace" {
  type    = string
  default = "vms"
}
