resource "farrier_patch" "live_migration" {
  cluster        = "prod" # the Harvester cluster that runs the guest's nodes
  api_version    = "kubevirt.io/v1"
  kind           = "VirtualMachine"
  namespace      = "vms"
  label_selector = "guestcluster.harvesterhci.io/name=guest"

  patch = { spec = { template = { spec = { evictionStrategy = "LiveMigrate" } } } }
}
