resource "farrier_patch" "plain" {
  cluster     = "lab"
  api_version = "v1"
  kind        = "ConfigMap"
  namespace   = "samples"
  name        = "theirs"
  patch       = { data = { mode = "fast", rows = [{ name = "b" }] } }
  merge_lists = { rows = ["name"] }
}

resource "farrier_patch" "secret" {
  cluster     = "lab"
  api_version = "v1"
  kind        = "Secret"
  namespace   = "samples"
  name        = "theirs"
  patch_wo    = { stringData = { password = var.password } }
}

resource "farrier_labels" "front" {
  cluster     = "lab"
  api_version = "v1"
  kind        = "ConfigMap"
  metadata {
    name      = "theirs"
    namespace = "samples"
  }
  labels = { tier = "web" }
}

resource "farrier_manifest" "owned" {
  cluster             = "lab"
  manifest            = "{apiVersion: v1, kind: ConfigMap, metadata: {name: ours, namespace: samples}, data: {mode: fast}}"
  manifest_wo         = { data = { password = var.password } }
  manifest_wo_version = "1"
}

resource "farrier_manifest" "adopted" {
  cluster = "lab"
  adopt   = true
  manifest = {
    apiVersion = "v1"
    kind       = "ConfigMap"
    metadata   = { name = "adopted", namespace = "samples", labels = { team = "ours" } }
    data       = { mode = "fast" }
  }
}

resource "farrier_deployment_v1" "typed" {
  cluster          = "lab"
  wait_for_rollout = false
  metadata {
    name      = "web"
    namespace = "samples"
  }
  spec {
    selector { match_labels = { app = "web" } }
    template {
      metadata { labels = { app = "web" } }
      spec {
        container {
          name  = "web"
          image = "web:1"
          resources { limits = { cpu = "0.5" } }
        }
      }
    }
  }
}

resource "farrier_secret_v1" "typed" {
  cluster = "lab"
  metadata {
    name      = "typed"
    namespace = "samples"
  }
  data_wo          = { password = var.password }
  data_wo_revision = 1
}

resource "farrier_rancher_secret" "reference" {
  cluster             = "lab"
  namespace           = "samples"
  name                = "reference"
  data_wo             = { credential = var.password }
  authorized_clusters = ["prod"]
}

resource "farrier_harvester_cloud_provider" "prod" {
  harvester_cluster  = "lab"
  rancher_cluster    = "lab"
  namespace          = "samples"
  secret_namespace   = "samples"
  guest_cluster_name = "prod"
}

resource "farrier_kubeadm_token" "workers" {
  cluster  = "lab"
  token_wo = "sample.${var.password}"
}

resource "farrier_node" "worker" {
  cluster        = "lab"
  name           = "worker"
  wait_for_ready = false
}

resource "farrier_bundle" "vendor" {
  cluster    = "lab"
  name       = "vendor"
  namespace  = "samples"
  content_wo = <<-YAML
    {apiVersion: v1, kind: ConfigMap, metadata: {name: vendor}, data: {mode: fast}}
    ---
    {apiVersion: v1, kind: Secret, metadata: {name: vendor}, stringData: {password: ${var.password}}}
  YAML
}

resource "farrier_absent" "unwanted" {
  cluster     = "lab"
  api_version = "v1"
  kind        = "ConfigMap"
  namespace   = "samples"
  name        = "unwanted"
}

resource "farrier_restart" "web" {
  cluster   = "lab"
  kind      = "Deployment"
  namespace = "samples"
  name      = farrier_deployment_v1.typed.metadata[0].name
  triggers  = { release = "1" }
}

resource "farrier_patch" "enforced" {
  cluster     = "lab"
  api_version = "v1"
  kind        = "ConfigMap"
  namespace   = "samples"
  name        = "enforced"
  patch       = { data = { mode = "fast" } }
  enforce     = true
}
