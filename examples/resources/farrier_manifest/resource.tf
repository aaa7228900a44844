resource "farrier_manifest" "web" {
  cluster = "prod"
  manifest = {
    apiVersion = "apps/v1"
    kind       = "Deployment"
    metadata   = { name = "web", namespace = "default" }
    spec = {
      replicas = 2
      selector = { matchLabels = { app = "web" } }
      template = {
        metadata = { labels = { app = "web" } }
        spec     = { containers = [{ name = "web", image = "registry.example.com/web:1.0" }] }
      }
    }
  }
  computed_fields = ["spec.replicas"] # an autoscaler takes it from here

  wait {
    rollout = true
  }
}

variable "password" {
  type      = string
  ephemeral = true
  sensitive = true
}

resource "farrier_manifest" "database" {
  cluster     = "prod"
  manifest    = <<-YAML
    apiVersion: v1
    kind: Secret
    metadata:
      name: database
      namespace: default
  YAML
  manifest_wo = { stringData = { password = var.password } }
}
