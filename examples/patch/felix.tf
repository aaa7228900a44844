resource "farrier_patch" "wireguard" {
  cluster     = "prod"
  api_version = "crd.projectcalico.org/v1"
  kind        = "FelixConfiguration"
  name        = "default"

  type  = "merge"
  patch = { spec = { wireguardEnabled = true } }
}
