resource "farrier_mutating_webhook_configuration_v1" "defaults" {
  cluster = "prod"

  metadata {
    name = "defaults"
  }
  webhook {
    name                      = "pods.example.com"
    admission_review_versions = ["v1"]
    side_effects              = "None"
    client_config {
      service {
        name      = "policy"
        namespace = "policy"
      }
    }
    object_selector {
      match_labels = { app = "web" }
    }
    rule {
      api_groups   = [""]
      api_versions = ["v1"]
      operations   = ["CREATE"]
      resources    = ["pods"]
    }
  }
}
