output "kinds" {
  value = provider::farrier::manifest_decode_multi(<<-YAML
    apiVersion: v1
    kind: Namespace
    metadata: { name: team }
    ---
    apiVersion: v1
    kind: ServiceAccount
    metadata: { name: deployer, namespace: team }
  YAML
  )[*].kind
}
