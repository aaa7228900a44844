terraform {
  required_providers {
    farrier  = { source = "terraform.local/farrier/farrier" }
    rancher2 = { source = "rancher/rancher2" }
  }
}

# Both providers read RANCHER_URL and RANCHER_TOKEN_KEY.
provider "farrier" {
  rancher {}
}

variable "name" {
  type    = string
  default = "prod"
}

variable "harvester" {
  description = "The name of the Harvester cluster in Rancher, and of its cloud credential."
  type        = string
  default     = "harvester"
}

variable "namespace" {
  description = "Where the VMs run on Harvester."
  type        = string
  default     = "vms"
}

variable "rotation" {
  description = "Change this to give the cloud provider a new token."
  type        = string
  default     = "1"
}

data "rancher2_cloud_credential" "harvester" {
  name = var.harvester
}

resource "rancher2_machine_config_v2" "nodes" {
  generate_name = var.name

  harvester_config {
    vm_namespace = var.namespace
    cpu_count    = "4"
    memory_size  = "8"
    ssh_user     = "ubuntu"
    disk_info    = jsonencode({ disks = [{ imageName = "harvester-public/ubuntu", size = 40, bootOrder = 1 }] })
    network_info = jsonencode({ interfaces = [{ networkName = "harvester-public/vlan1" }] })

    reserved_memory_size = "-1" # The driver's default, which rancher2 would otherwise show as a change in every plan.
  }
}
