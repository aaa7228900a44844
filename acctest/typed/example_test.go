package typed_test

import (
	"testing"

	"terraform-provider-farrier/acctest/harness"
	"terraform-provider-farrier/acctest/sandbox"
)

func TestTheExampleCoversTwoClusters(t *testing.T) {
	t.Parallel()
	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		w.Example("typed")
		w.Var("kubeconfig_paths", map[string]string{"lab": lab.KubeconfigPath, "other": other.KubeconfigPath})
		password := w.Canary("password")
		w.Apply()
		for name, cluster := range map[string]*sandbox.Sandbox{"lab": lab, "other": other} {
			namespace, _ := w.Attr(`farrier_namespace_v1.shop["`+name+`"]`, "id").(string)
			expect(t, name, field(t, cluster, "v1", "Secret", namespace, "database", "data.password"), encoded(password))
		}
		w.ExpectEmptyPlan()
	})
}
