terraform {
  required_version = ">= 1.11"
  required_providers {
    farrier  = { source = "terraform.local/farrier/farrier" }
    rancher2 = { source = "rancher/rancher2" }
  }
}

# Both providers read RANCHER_URL and RANCHER_TOKEN_KEY.
provider "farrier" {
  rancher {}
}

variable "cloud_credential_id" {
  type = string
}

variable "namespace" {
  description = "The Harvester namespace of the virtual machines."
  type        = string
}

variable "prod" {
  description = "The name of the first guest cluster."
  type        = string
  default     = "prod"
}

variable "edge" {
  description = "The name of the second guest cluster."
  type        = string
  default     = "edge"
}
