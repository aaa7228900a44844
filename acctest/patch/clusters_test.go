package patch_test

import (
	"fmt"
	"strings"
	"testing"

	"terraform-provider-farrier/acctest/harness"
)

// fastOn is a patch of the namespace's ConfigMap, on the cluster that an expression names.
func fastOn(expression, namespace string) string {
	return strings.Replace(patchOf(namespace, "a", `patch = { data = { mode = "fast" } }`), `"lab"`, expression, 1)
}

func TestAnotherNameForTheClusterThatIsUnknownAtPlanWritesNothing(t *testing.T) {
	t.Parallel()
	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		namespace := configMap(t, `{mode: slow}`)
		provider := "provider \"farrier\" {\n" + harness.Cluster("lab", cluster) + harness.Cluster("alias", cluster) + "}\n"
		w.Config(provider + `resource "terraform_data" "cluster" { input = var.cluster }` + fastOn("terraform_data.cluster.output", namespace))
		w.Var("cluster", "lab")
		w.Apply()

		w.Var("cluster", "alias")
		if writes := w.Requests(cluster, func() { w.Apply() }).Writes(); len(writes) > 0 {
			t.Errorf("another name for the cluster wrote: %v", writes)
		}
	})
}

func TestARenamedClusterBlockLeavesNoPatchBehind(t *testing.T) {
	t.Parallel()
	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		namespace := configMap(t, `{mode: slow}`)
		w.Config(harness.Provider("lab", cluster) + fastOn(`"lab"`, namespace))
		w.Apply()

		w.Config(harness.Provider("renamed", cluster) + fastOn(`"renamed"`, namespace))
		if renamed := w.Apply(); renamed.Says("Left behind") {
			t.Errorf("a renamed cluster counts as another:\n%s", renamed.Text())
		}
	})
}

func TestAPatchThatMovesToAnotherClusterIsRevertedOnTheFirst(t *testing.T) {
	t.Parallel()
	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		namespace := configMap(t, `{mode: slow}`)
		other.Apply(t, fmt.Sprintf("apiVersion: v1\nkind: Namespace\nmetadata: {name: %[1]s}\n---\n"+
			"apiVersion: v1\nkind: ConfigMap\nmetadata: {name: app, namespace: %[1]s}\ndata: {mode: other}", namespace))
		provider := "provider \"farrier\" {\n" + harness.Cluster("lab", cluster) + harness.Cluster("other", other) + "}\n"
		w.Config(provider + fastOn(`"lab"`, namespace))
		w.Apply()

		w.Config(provider + fastOn(`"other"`, namespace))
		w.Apply().ExpectWarning("Moving to another cluster")
		expectData(t, cluster, namespace, map[string]any{"mode": "slow"})
		expectData(t, other, namespace, map[string]any{"mode": "fast"})
		w.Destroy()
		expectData(t, other, namespace, map[string]any{"mode": "other"})
	})
}
