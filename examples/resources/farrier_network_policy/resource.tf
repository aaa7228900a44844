resource "farrier_network_policy" "closed" {
  cluster = "prod"

  metadata {
    name      = "closed"
    namespace = "shop"
  }
  spec {
    policy_types = ["Ingress"]
    pod_selector {}
  }
}
