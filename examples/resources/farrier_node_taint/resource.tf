resource "farrier_node_taint" "gpu" {
  cluster = "prod"

  metadata {
    name = "worker-01"
  }

  taint {
    key    = "dedicated"
    value  = "gpu"
    effect = "NoSchedule"
  }
}
