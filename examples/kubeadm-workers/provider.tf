terraform {
  required_providers {
    farrier = { source = "terraform.local/farrier/farrier" }
  }
}

provider "farrier" {
  cluster {
    cluster_name = "lab"

    ssh {
      host        = terraform_data.control_plane.output.host # unknown until the machine exists
      port        = var.control_plane.port
      host_key    = var.control_plane.host_key
      user        = var.ssh_user
      private_key = var.ssh_private_key

      sudo            = true
      kubeconfig_path = var.kubeconfig_path
    }
  }
}
