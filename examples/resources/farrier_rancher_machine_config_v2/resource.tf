variable "node_password" {
  type      = string
  ephemeral = true
  sensitive = true
}

# Give its kind and name to machine_config in a pool of the cluster.
resource "farrier_rancher_machine_config_v2" "nodes" {
  generate_name = "prod-nodes"

  harvester_config {
    vm_namespace = "vms"
    cpu_count    = "4"
    memory_size  = "8"
    enable_efi   = true
    ssh_user     = "ubuntu"
    disk_info    = jsonencode({ disks = [{ imageName = "harvester-public/ubuntu", size = 40, bootOrder = 1 }] })
    network_info = jsonencode({ interfaces = [{ networkName = "vms/vlan1" }] })
    user_data    = yamlencode({ packages = ["qemu-guest-agent"], runcmd = ["systemctl enable --now qemu-guest-agent"] })
    user_data_wo = yamlencode({ password = var.node_password })
  }
}

resource "farrier_rancher_machine_config_v2" "vsphere" {
  generate_name = "lab-nodes"
  driver        = "vmwarevsphere"
  config        = { creationType = "template", cloneFrom = "/lab/vm/ubuntu", cpuCount = 4, network = ["/lab/network/vlan1"] }
  config_wo     = { sshPassword = var.node_password }
}
