resource "farrier_node" "worker" {
  count      = length(var.workers)
  cluster    = "lab"
  name       = var.workers[count.index].name
  triggers   = { machine = terraform_data.worker[count.index].id }
  on_destroy = var.tearing_down ? "delete" : "drain"

  # A node is Ready only once it has joined and has a network plugin.
  depends_on = [terraform_data.join, farrier_bundle.addons]
}
