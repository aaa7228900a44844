resource "farrier_validating_admission_policy_v1" "replicas" {
  cluster = "prod"

  metadata = { name = "replicas" }
  spec = {
    match_constraints = {
      resource_rules = [{ api_groups = ["apps"], api_versions = ["v1"], operations = ["CREATE", "UPDATE"], resources = ["deployments"] }]
    }
    validations = [{ expression = "object.spec.replicas <= 20", message = "At most 20 replicas." }]
  }
}
