resource "farrier_rancher_cloud_credential" "aws" {
  name      = "aws"
  driver    = "amazonec2"
  config    = { accessKey = "sample", defaultRegion = "eu-west-1" }
  config_wo = { secretKey = var.password }
}

resource "farrier_rancher_machine_config_v2" "nodes" {
  generate_name = "nodes"
  harvester_config {
    vm_namespace    = "vms"
    ssh_user        = "ubuntu"
    disk_info       = jsonencode({ disks = [{ imageName = "harvester-public/ubuntu", size = 40, bootOrder = 1 }] })
    network_info    = jsonencode({ interfaces = [{ networkName = "vms/vlan1" }] })
    ssh_password_wo = var.password
  }
}

resource "farrier_rancher_cluster_v2" "custom" {
  name               = "custom"
  kubernetes_version = "v1.34.3+rke2r1"
  agent_env_vars {
    name     = "PASSWORD"
    value_wo = var.password
  }
  rke_config {
    machine_global_config = yamlencode({ cni = "cilium" })
  }
}
