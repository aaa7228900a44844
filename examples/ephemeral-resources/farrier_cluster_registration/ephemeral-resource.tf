ephemeral "farrier_cluster_registration" "gpu" {
  cluster   = "prod" # or rancher2_cluster_v2.prod.id, if this configuration creates it
  roles     = ["worker"]
  labels    = { "example.com/pool" = "gpu" }
  taints    = ["nvidia.com/gpu=present:NoSchedule"]
  node_name = "gpu-01"
}

resource "terraform_data" "gpu" {
  connection {
    host = "192.0.2.21"
    user = "ubuntu"
  }

  provisioner "remote-exec" {
    inline = [ephemeral.farrier_cluster_registration.gpu.node_command]
  }
}
