output "name" {
  value = provider::farrier::manifest_decode(<<-YAML
    apiVersion: v1
    kind: Namespace
    metadata:
      name: team
  YAML
  ).metadata.name
}
