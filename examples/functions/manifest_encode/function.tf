output "yaml" {
  value = provider::farrier::manifest_encode({
    apiVersion = "v1"
    kind       = "Namespace"
    metadata   = { name = "team" }
  })
}
