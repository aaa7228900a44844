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

data "rancher2_cloud_credential" "harvester" {
  name = "harvester"
}
