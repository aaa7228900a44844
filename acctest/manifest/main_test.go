// Package manifest_test runs farrier_manifest, the object reads and the manifest functions through the real CLIs.
package manifest_test

import (
	"fmt"
	"testing"

	"github.com/google/go-cmp/cmp"

	"terraform-provider-farrier/acctest/sandbox"
)

var lab, second, third *sandbox.Sandbox

func TestMain(m *testing.M) {
	sandbox.Main(m, sandbox.Options{Controllers: true}, &lab, &second, &third)
}

// core is a farrier_manifest of a kind in the core group, with further fields and arguments.
func core(kind, namespace, name, fields, arguments string) string {
	return fmt.Sprintf(`
resource "farrier_manifest" %[3]q {
  cluster  = "lab"
  manifest = { apiVersion = "v1", kind = %[1]q, metadata = { name = %[3]q, namespace = %[2]q }, %[4]s }
  %[5]s
}
`, kind, namespace, name, fields, arguments)
}

func dataOf(t *testing.T, on *sandbox.Sandbox, kind, namespace, name string) any {
	t.Helper()
	return sandbox.Field(on.Get(t, "v1", kind, namespace, name), "data")
}

func uidOf(t *testing.T, on *sandbox.Sandbox, namespace, configMap string) any {
	t.Helper()
	return sandbox.Field(on.Get(t, "v1", "ConfigMap", namespace, configMap), "metadata", "uid")
}

type fields = map[string]any

func expect(t *testing.T, what string, got, want any) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Fatalf("%s (-want +got):\n%s", what, diff)
	}
}
