variable "machine_id" {
  type = string
}

resource "farrier_node" "worker" {
  cluster = "lab"
  name    = "worker-01"

  # The node is drained before the machine is destroyed or replaced.
  triggers = { machine = var.machine_id }

  timeouts {
    delete = "30m"
  }
}
