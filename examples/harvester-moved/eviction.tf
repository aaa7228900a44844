variable "enforce" {
  description = "Have new VMs born with the strategy. Harvester has the API for that from 1.9."
  type        = bool
  default     = false
}

# Rancher's node driver creates the virtual machines, and has no setting for this.
resource "farrier_patch" "eviction" {
  cluster        = "harvester"
  api_version    = "kubevirt.io/v1"
  kind           = "VirtualMachine"
  namespace      = "vms"
  label_selector = "guestcluster.harvesterhci.io/name=${farrier_rancher_cluster_v2.prod.name}"

  patch   = { spec = { template = { spec = { evictionStrategy = "LiveMigrate" } } } }
  enforce = var.enforce
}
