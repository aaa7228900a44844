resource "farrier_patch" "gp2" {
  cluster     = "prod"
  api_version = "storage.k8s.io/v1"
  kind        = "StorageClass"
  name        = "gp2"

  patch = { metadata = { annotations = { "storageclass.kubernetes.io/is-default-class" = "false" } } }
}
