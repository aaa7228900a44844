variable "group" {
  type    = string
  default = "example.com"
}

resource "farrier_manifest" "definition" {
  cluster  = "prod"
  manifest = <<-YAML
    apiVersion: apiextensions.k8s.io/v1
    kind: CustomResourceDefinition
    metadata:
      name: backups.${var.group}
    spec:
      group: ${var.group}
      scope: Cluster
      names: { kind: Backup, plural: backups }
      versions:
        - name: v1
          served: true
          storage: true
          schema:
            openAPIV3Schema:
              type: object
              properties:
                spec:
                  type: object
                  properties:
                    schedule: { type: string }
                    keep: { type: integer, default: 7 }
  YAML

  wait {
    condition { type = "Established" }
  }
}

resource "farrier_manifest" "nightly" {
  cluster = "prod"
  manifest = {
    apiVersion = "${var.group}/v1"
    kind       = "Backup"
    metadata   = { name = "nightly" }
    spec       = { schedule = "0 3 * * *" }
  }
  depends_on = [farrier_manifest.definition]
}
