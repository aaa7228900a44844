resource "farrier_rancher_cloud_credential" "harvester" {
  name              = "${var.name}-harvester"
  harvester_cluster = var.harvester
}

resource "farrier_rancher_machine_config_v2" "nodes" {
  generate_name = "${var.name}-nodes"

  harvester_config {
    vm_namespace = var.vm_namespace
    cpu_count    = "4"
    memory_size  = "8"
    ssh_user     = "ubuntu"
    disk_info    = jsonencode({ disks = [{ imageName = "harvester-public/ubuntu", size = 40, bootOrder = 1 }] })
    network_info = jsonencode({ interfaces = [{ networkName = "harvester-public/vlan1" }] })
  }
}

resource "farrier_rancher_cluster_v2" "this" {
  name                         = var.name
  kubernetes_version           = "v1.34.3+rke2r1"
  cloud_credential_secret_name = farrier_rancher_cloud_credential.harvester.id

  harvester_cloud_provider {
    cloud_credential_id = farrier_rancher_cloud_credential.harvester.id
    namespace           = var.vm_namespace
  }

  rke_config {
    machine_pools {
      name               = "all"
      control_plane_role = true
      etcd_role          = true
      worker_role        = true
      quantity           = 3

      machine_config {
        kind = farrier_rancher_machine_config_v2.nodes.kind
        name = farrier_rancher_machine_config_v2.nodes.name
      }
    }
  }
}
