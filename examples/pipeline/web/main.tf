terraform {
  required_providers {
    farrier = { source = "terraform.local/farrier/farrier" }
  }
}

variable "cluster" {
  type = string
}

variable "image" {
  type = string
}

resource "farrier_manifest" "web" {
  cluster = var.cluster
  manifest = {
    apiVersion = "apps/v1"
    kind       = "Deployment"
    metadata   = { name = "web", namespace = "default" }
    spec = {
      selector = { matchLabels = { app = "web" } }
      template = {
        metadata = { labels = { app = "web" } }
        spec     = { containers = [{ name = "web", image = var.image }] }
      }
    }
  }
  wait { rollout = true }
}
