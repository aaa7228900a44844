data "farrier_resources" "workers" {
  cluster        = "prod"
  api_version    = "v1"
  kind           = "Node"
  label_selector = "node-role.kubernetes.io/worker=true"
}

output "workers" {
  value = [for node in data.farrier_resources.workers.objects : node.metadata.name]
}
