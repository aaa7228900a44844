// Package patch_test runs farrier_patch through the real CLIs.
package patch_test

import (
	"fmt"
	"testing"

	"github.com/google/go-cmp/cmp"

	"terraform-provider-farrier/acctest/sandbox"
)

var cluster, other *sandbox.Sandbox

func TestMain(m *testing.M) {
	sandbox.Main(m, sandbox.Options{MutatingPolicies: true}, &cluster, &other)
}

// configMap makes a ConfigMap named app in a namespace of its own, and gives the namespace.
func configMap(t *testing.T, data string) string {
	t.Helper()
	namespace := cluster.Namespace(t)
	cluster.Apply(t, fmt.Sprintf("apiVersion: v1\nkind: ConfigMap\nmetadata: {name: app, namespace: %s}\ndata: %s", namespace, data))
	return namespace
}

// patchOf is a farrier_patch of that ConfigMap.
func patchOf(namespace, name, arguments string) string {
	return fmt.Sprintf(`
resource "farrier_patch" %q {
  cluster     = "lab"
  api_version = "v1"
  kind        = "ConfigMap"
  namespace   = %q
  name        = "app"
  %s
}`, name, namespace, arguments)
}

func expectData(t *testing.T, on *sandbox.Sandbox, namespace string, want map[string]any) {
	t.Helper()
	if diff := cmp.Diff(want, sandbox.Field(on.Get(t, "v1", "ConfigMap", namespace, "app"), "data")); diff != "" {
		t.Errorf("data (-want +got):\n%s", diff)
	}
}
