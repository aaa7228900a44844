// Package partial_test checks the patch-like resources and the data sources of hashicorp/kubernetes, through the real
// CLIs and beside the real provider.
package partial_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"terraform-provider-farrier/acctest/harness"
	"terraform-provider-farrier/acctest/sandbox"
)

var lab *sandbox.Sandbox

func TestMain(m *testing.M) {
	sandbox.Main(m, sandbox.Options{Controllers: true}, &lab)
}

func providers() string {
	return harness.Provider("lab", lab) + fmt.Sprintf("provider \"kubernetes\" { config_path = %q }\n", lab.KubeconfigPath)
}

// ours fills in a fixture for Farrier. In a fixture X_ stands for the provider's prefix, ON for the cluster argument,
// and NAME for a namespace, which is also the name of whatever has none.
func ours(fixture, name string) string {
	return strings.NewReplacer("X_", "farrier_", " ON\n", " cluster = \"lab\"\n", "NAME", name).Replace(fixture)
}

func theirs(fixture, name string) string {
	return strings.NewReplacer("X_", "kubernetes_", " ON\n", "\n", "NAME", name).Replace(fixture)
}

// moves has a moved block for the resource named it of each type.
func moves(types ...string) (text string) {
	for _, name := range types {
		text += fmt.Sprintf("\nmoved {\n  from = kubernetes_%[1]s.it\n  to   = farrier_%[1]s.it\n}\n", name)
	}
	return text
}

func expectEqual(t *testing.T, what string, want, got any) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}
