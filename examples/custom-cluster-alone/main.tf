terraform {
  required_providers {
    farrier = { source = "terraform.local/farrier/farrier" }
  }
}

# Reads RANCHER_URL and RANCHER_TOKEN_KEY.
provider "farrier" {
  rancher {}
}

resource "farrier_rancher_cluster_v2" "this" {
  name               = var.name
  kubernetes_version = "v1.34.3+rke2r1"

  rke_config {}
}

ephemeral "farrier_cluster_registration" "node" {
  for_each = var.nodes

  cluster   = farrier_rancher_cluster_v2.this.id
  roles     = each.value.roles
  labels    = each.value.labels
  node_name = each.key
}

resource "terraform_data" "node" {
  for_each = var.nodes

  # A rebuilt cluster has a new id, so its machines join again.
  triggers_replace = [farrier_rancher_cluster_v2.this.cluster_v1_id, each.value.host]

  connection {
    host        = each.value.host
    port        = each.value.port
    host_key    = each.value.host_key
    user        = var.ssh_user
    private_key = var.ssh_private_key
    script_path = "${var.script_dir}/join-%RAND%.sh"
  }

  provisioner "remote-exec" {
    inline = [ephemeral.farrier_cluster_registration.node[each.key].node_command]
  }
}

# Its create waits until the nodes are up.
resource "farrier_config_map_v1" "welcome" {
  cluster    = farrier_rancher_cluster_v2.this.id
  depends_on = [terraform_data.node]

  metadata {
    name = "welcome"
  }
  data = { cluster = var.name }
}
