provider "helm" {} # It only renders, so one block serves all clusters.

locals {
  chart = "${path.module}/chart"
  # For a chart from a repository, its version will do.
  chart_digest = sha256(join("", [for name in fileset(local.chart, "**") : filesha256("${local.chart}/${name}")]))
}

data "helm_template" "shop" {
  for_each     = var.clusters
  name         = "shop"
  namespace    = var.namespace
  chart        = local.chart
  values       = [var.values]
  include_crds = true
  kube_version = each.value.kube_version
}

resource "farrier_bundle" "shop" {
  for_each         = var.clusters
  cluster          = each.key
  name             = "shop"
  namespace        = var.namespace
  create_namespace = true

  content_wo   = data.helm_template.shop[each.key].manifest
  show_content = true # Only the chart's Secrets are secret.
  # Only for a chart that renders random values. It must cover all that shapes the chart.
  content_wo_version = sha256(jsonencode([local.chart_digest, var.values, each.value.kube_version]))
}
