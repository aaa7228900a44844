resource "farrier_patch" "ingress_node" {
  cluster     = "prod"
  api_version = "v1"
  kind        = "Node"
  name        = "edge-01"

  patch       = { spec = { taints = [{ key = "dedicated", value = "ingress", effect = "NoSchedule" }] } }
  merge_lists = { taints = ["key", "effect"] }
}

resource "farrier_patch" "gpu_nodes" {
  cluster        = "prod"
  api_version    = "v1"
  kind           = "Node"
  label_selector = "pool=gpu"

  patch       = { spec = { taints = [{ key = "gpu", effect = "NoSchedule" }] } }
  merge_lists = { taints = ["key", "effect"] }
}
