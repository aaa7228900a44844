# A Rancher token for this cluster alone, revoked when the run ends.
ephemeral "farrier_cluster_credentials" "prod" {
  cluster        = "prod"
  ttl            = "2h"
  wait_for_ready = terraform.applying
}

provider "kubernetes" {
  host                   = ephemeral.farrier_cluster_credentials.prod.host
  token                  = ephemeral.farrier_cluster_credentials.prod.token
  cluster_ca_certificate = ephemeral.farrier_cluster_credentials.prod.cluster_ca_certificate
}

# A service account's token, on any cluster.
ephemeral "farrier_cluster_credentials" "deployer" {
  cluster = "lab"
  ttl     = "15m"

  service_account {
    namespace = "ci"
    name      = "deployer"
  }
}
