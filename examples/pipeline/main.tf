terraform {
  required_version = ">= 1.11"
  required_providers {
    farrier = { source = "terraform.local/farrier/farrier" }
  }
}

variable "clusters" {
  type = map(object({ host = string, ca_certificate = string }))
}

# A saved plan does not hold these, so the plan job and the apply job each give their own.
variable "tokens" {
  type      = map(string)
  ephemeral = true
  sensitive = true
}

variable "image" {
  type = string
}

provider "farrier" {
  dynamic "cluster" {
    for_each = var.clusters
    content {
      cluster_name           = cluster.key
      host                   = cluster.value.host
      cluster_ca_certificate = cluster.value.ca_certificate
      token                  = var.tokens[cluster.key]
      # A deferred write counts as done, so the canary must not defer.
      when_unreachable = cluster.key == "canary" ? "fail" : "defer"
    }
  }
}

module "canary" {
  source  = "./web"
  cluster = "canary"
  image   = var.image
}

module "others" {
  source     = "./web"
  for_each   = setsubtract(keys(var.clusters), ["canary"])
  cluster    = each.key
  image      = var.image
  depends_on = [module.canary]
}
