# These stand in for virtual machines, such as libvirt_domain.
resource "terraform_data" "control_plane" {
  input = var.control_plane
}

resource "terraform_data" "worker" {
  count            = length(var.workers)
  input            = var.workers[count.index]
  triggers_replace = [var.workers[count.index].name, var.workers[count.index].image]
}
