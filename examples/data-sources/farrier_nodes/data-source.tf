data "farrier_nodes" "workers" {
  cluster = "prod"

  metadata {
    labels = { "node-role.kubernetes.io/worker" = "true" }
  }
}

output "name" {
  value = data.farrier_nodes.workers.nodes[*].metadata[0].name
}
