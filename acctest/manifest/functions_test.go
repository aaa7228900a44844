package manifest_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"terraform-provider-farrier/acctest/harness"
	"terraform-provider-farrier/acctest/tools"
)

// combine puts examples into one configuration, since each CLI call is slow.
func combine(t *testing.T, w *harness.Workspace, files ...string) {
	t.Helper()
	root, err := tools.Root()
	if err != nil {
		t.Fatal(err)
	}
	for i, file := range files {
		text, err := os.ReadFile(filepath.Join(root, "examples", file))
		if err != nil {
			t.Fatal(err)
		}
		name := filepath.Base(file)
		if strings.HasSuffix(name, ".tf") {
			name = fmt.Sprintf("example%d.tf", i)
		}
		w.WriteFile(name, string(text))
	}
}

func TestTheFunctionsConvertBothWays(t *testing.T) {
	t.Parallel()
	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		combine(t, w, "functions/manifest_decode/function.tf", "functions/manifest_decode_multi/function.tf", "functions/manifest_encode/function.tf")
		w.Config(`
resource "terraform_data" "late" {
  input = "late"
}
locals {
  text = "apiVersion: v1\nbig: 9007199254740993\nkind: A\nlist:\n- null\n- 0.1\n- {}\n- []\nnothing: null\nword: \"yes\"\n"
}
output "round_trip" {
  value = provider::farrier::manifest_encode(provider::farrier::manifest_decode(local.text)) == local.text
}
output "stream" {
  value = provider::farrier::manifest_encode([{ apiVersion = "v1", kind = "A" }, { apiVersion = "v1", kind = terraform_data.late.output }])
}
output "items" {
  value = provider::farrier::manifest_decode_multi("{apiVersion: v1, kind: PodList, items: [{}]}\n---\n{apiVersion: v1, kind: List, items: []}")[*].kind
}
output "refusals" {
  value = [can(provider::farrier::manifest_decode("${local.text}---\n${local.text}")), can(provider::farrier::manifest_decode_multi("a: b")), can(provider::farrier::manifest_encode("a"))]
}`)
		w.Apply()
		expect(t, "the outputs", w.State().Outputs, fields{
			"name": "team", "kinds": []any{"Namespace", "ServiceAccount"}, "yaml": "apiVersion: v1\nkind: Namespace\nmetadata:\n  name: team\n",
			"round_trip": true, "stream": "---\napiVersion: v1\nkind: A\n---\napiVersion: v1\nkind: late\n",
			"items": []any{"Pod"}, "refusals": []any{false, false, false},
		})
	})
}
