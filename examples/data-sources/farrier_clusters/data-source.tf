data "farrier_clusters" "edge" {
  label_selector = "tier=edge"
}

resource "farrier_manifest" "monitoring" {
  for_each = data.farrier_clusters.edge.clusters

  cluster  = each.value.id
  manifest = { apiVersion = "v1", kind = "Namespace", metadata = { name = "monitoring" } }
}
