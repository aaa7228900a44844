variable "worker_host_key" {
  type = string
}

ephemeral "farrier_kubeadm_join" "workers" {
  cluster = "lab"
  ttl     = "15m"
}

resource "terraform_data" "join" {
  provisioner "remote-exec" {
    inline = ["sudo ${ephemeral.farrier_kubeadm_join.workers.command}"]

    connection {
      host        = "192.0.2.11"
      host_key    = var.worker_host_key
      user        = "ubuntu"
      script_path = "./join-%RAND%.sh"
    }
  }
}
