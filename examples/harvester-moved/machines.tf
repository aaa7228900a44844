resource "farrier_rancher_machine_config_v2" "prod" {
  generate_name = "prod"

  harvester_config {
    vm_namespace = "vms"
    cpu_count    = "4"
    memory_size  = "8"
    ssh_user     = "ubuntu"
    disk_info    = jsonencode({ disks = [{ imageName = "harvester-public/ubuntu", size = 40, bootOrder = 1 }] })
    network_info = jsonencode({ interfaces = [{ networkName = "harvester-public/vlan1" }] })

    reserved_memory_size = "-1" # The driver's default, which rancher2 would otherwise show as a change in every plan.
  }
}
