variable "guest_cluster_name" {
  type    = string
  default = "prod"
}

variable "eviction_strategy" {
  type    = string
  default = "None"
  validation {
    condition     = contains(["None", "LiveMigrate", "LiveMigrateIfPossible", "External"], var.eviction_strategy)
    error_message = "Use None, LiveMigrate, LiveMigrateIfPossible or External."
  }
}

# A patch reaches the VMs that exist when Terraform runs. This reaches those that the autoscaler creates later.
# On Kubernetes 1.34, Harvester's API server needs --feature-gates=MutatingAdmissionPolicy=true and
# --runtime-config=admissionregistration.k8s.io/v1beta1=true.
resource "farrier_manifest" "eviction_policy" {
  cluster = "harvester"
  manifest = {
    apiVersion = "admissionregistration.k8s.io/v1beta1"
    kind       = "MutatingAdmissionPolicy"
    metadata   = { name = "eviction-strategy-${var.guest_cluster_name}" }
    spec = {
      failurePolicy      = "Ignore"
      reinvocationPolicy = "IfNeeded"
      matchConstraints = {
        objectSelector = { matchLabels = { "guestcluster.harvesterhci.io/name" = var.guest_cluster_name } }
        resourceRules = [{
          apiGroups   = ["kubevirt.io"]
          apiVersions = ["v1"]
          resources   = ["virtualmachines"]
          operations  = ["CREATE"]
        }]
      }
      mutations = [{
        patchType = "JSONPatch"
        jsonPatch = {
          expression = "[JSONPatch{op: 'add', path: '/spec/template/spec/evictionStrategy', value: '${var.eviction_strategy}'}]"
        }
      }]
    }
  }
}

resource "farrier_manifest" "eviction_policy_binding" {
  cluster = "harvester"
  manifest = {
    apiVersion = "admissionregistration.k8s.io/v1beta1"
    kind       = "MutatingAdmissionPolicyBinding"
    metadata   = { name = farrier_manifest.eviction_policy.manifest.metadata.name }
    spec       = { policyName = farrier_manifest.eviction_policy.manifest.metadata.name }
  }
}
