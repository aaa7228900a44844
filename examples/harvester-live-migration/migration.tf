resource "farrier_patch" "live_migrate" {
  cluster        = var.harvester
  api_version    = "kubevirt.io/v1"
  kind           = "VirtualMachine"
  namespace      = var.namespace
  label_selector = "guestcluster.harvesterhci.io/name=${var.name}"

  patch   = { spec = { template = { spec = { evictionStrategy = "LiveMigrate" } } } }
  enforce = true

  depends_on = [rancher2_cluster_v2.this]
}
