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

variable "registry_password" {
  type      = string
  ephemeral = true
  sensitive = true
}

variable "s3_secret_key" {
  type      = string
  ephemeral = true
  sensitive = true
}

variable "audit_token" {
  type      = string
  ephemeral = true
  sensitive = true
}
