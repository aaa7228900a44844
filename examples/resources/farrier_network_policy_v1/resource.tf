resource "farrier_network_policy_v1" "closed" {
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
