package secrecy_test

import (
	"fmt"
	"testing"

	"terraform-provider-farrier/acctest/harness"
)

func TestAnInvalidValueIsShownUnlessItIsSecret(t *testing.T) {
	t.Parallel()
	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		ns := cluster.Namespace(t)
		cluster.Apply(t, fmt.Sprintf(`{apiVersion: v1, kind: ConfigMap, metadata: {name: patched, namespace: %s}}`, ns))
		w.Canary("password")
		w.Secret("port", "1987654321")
		w.Var("ns", ns)
		w.Config(harness.Provider("lab", cluster) + `
resource "farrier_manifest" "secret" {
  cluster     = "lab"
  manifest    = { apiVersion = "v1", kind = "Secret", metadata = { name = "a", namespace = var.ns, labels = { plain = "of a secret" } } }
  manifest_wo = { metadata = { labels = { hidden = "${var.password}!" } }, stringData = { password = var.password } }
}
resource "farrier_manifest" "number" {
  cluster     = "lab"
  manifest    = { apiVersion = "v1", kind = "Service", metadata = { name = "a", namespace = var.ns }, spec = { sessionAffinity = "Sticky" } }
  manifest_wo = { spec = { ports = [{ port = tonumber(var.port) }] } }
}
resource "farrier_config_map_v1" "typed" {
  cluster = "lab"
  metadata {
    name      = "a"
    namespace = var.ns
  }
  data = { "a key" = "a" }
}
resource "farrier_patch" "both" {
  cluster     = "lab"
  api_version = "v1"
  kind        = "ConfigMap"
  namespace   = var.ns
  name        = "patched"
  patch       = { metadata = { labels = { plain = "of a patch" } } }
  patch_wo    = { metadata = { labels = { hidden = "${var.password}!" } } }
}`)
		w.PlanError(`Invalid value: "of a secret"`, `Unsupported value: "Sticky"`, `Invalid value: "a key"`, `Invalid value: "of a patch"`,
			"metadata.labels: Invalid value: (hidden)", "port: Invalid value: (hidden)")
	})
}
