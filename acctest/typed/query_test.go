package typed_test

import (
	"fmt"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"terraform-provider-farrier/acctest/harness"
	"terraform-provider-farrier/acctest/sandbox"
	"terraform-provider-farrier/acctest/tools"
	"terraform-provider-farrier/internal/typed/kinds"
)

// expectQueryImportsAll lists each object under its own type, and then as a farrier_manifest.
func expectQueryImportsAll(t *testing.T, cluster *sandbox.Sandbox, objects map[string]*unstructured.Unstructured) {
	const block = "list %q %q {\n provider = farrier\n config {\n cluster = \"lab\"\n %s }\n}\n"
	var lists strings.Builder
	want := 0
	for name, object := range objects {
		arguments := fmt.Sprintf("field_selector = \"metadata.name=%s\"\n", object.GetName())
		if object.GetNamespace() != "" {
			arguments += fmt.Sprintf("namespace = %q\n", object.GetNamespace())
		}
		fmt.Fprintf(&lists, block, "farrier_"+name, "it", arguments)
		want++
		if !kinds.Named(name).HasFixedName() {
			fmt.Fprintf(&lists, block, "farrier_manifest", name, arguments+fmt.Sprintf("api_version = %q\nkind = %q\n", object.GetAPIVersion(), object.GetKind()))
			want++
		}
	}

	w := harness.New(t, tools.Terraform)
	w.Config(harness.Provider("lab", cluster))
	w.WriteFile("main.tfquery.hcl", lists.String())
	w.Run("query", "-generate-config-out=generated.tf")
	w.Run("plan").ExpectText(fmt.Sprintf("Plan: %d to import, 0 to add, 0 to change, 0 to destroy.", want))
}
