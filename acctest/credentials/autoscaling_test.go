package credentials_test

import (
	"testing"

	"terraform-provider-farrier/acctest/harness"
	"terraform-provider-farrier/acctest/sandbox"
)

const provisioning = "provisioning.cattle.io/v1"

// applyAutoscaling applies the example that patches a machine pool of rancher2's cluster, and gives the cluster's name.
func applyAutoscaling(t *testing.T, w *harness.Workspace) string {
	t.Helper()
	r, user := newRancherAndUser(t, w)
	allowSecrets(t, user)
	name := sandbox.Name("patched")
	r.Prepare(name, local.Config())
	w.Example("patch-rancher-cluster")
	w.Var("name", name)
	w.Var("machine_config", map[string]string{"kind": "HarvesterConfig", "name": "nodes"})
	w.Apply()
	expectPatched(t, name, "the first apply")
	return name
}

func pools(t *testing.T, name string) []any {
	t.Helper()
	return sandbox.Field(local.Get(t, provisioning, "Cluster", "fleet-default", name), "spec", "rkeConfig", "machinePools").([]any)
}

func expectPatched(t *testing.T, name, after string) {
	t.Helper()
	pool := pools(t, name)[0].(map[string]any)
	if pool["autoscalingMaxSize"] != int64(10) || pool["quantity"] != int64(2) {
		t.Fatalf("after %s the pool is %v", after, pool)
	}
}

func TestAPatchOfRancher2sOwnObjectRepairsAnOutsideEdit(t *testing.T) {
	t.Parallel()
	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		name := applyAutoscaling(t, w)
		w.ExpectEmptyPlan()

		edited := pools(t, name)
		edited[0].(map[string]any)["autoscalingMaxSize"] = 3
		_, err := local.Do(t.Context(), "PATCH", "/apis/"+provisioning+"/namespaces/fleet-default/clusters/"+name,
			map[string]any{"spec": map[string]any{"rkeConfig": map[string]any{"machinePools": edited}}})
		must(t, err)
		w.Apply().ExpectChanges(harness.Changes{"farrier_patch.autoscaling": harness.Update})
		expectPatched(t, name, "an outside edit")
	})
}

func TestAPatchThatRancher2OverwritesReturnsInTheSameApplyAndCanStillBeReverted(t *testing.T) {
	t.Parallel()
	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		name := applyAutoscaling(t, w)
		w.Var("kubernetes_version", "v1.34.3+rke2r1")
		w.Apply().ExpectChanges(harness.Changes{"rancher2_cluster_v2.this": harness.Update, "farrier_patch.autoscaling": harness.Replace})
		expectPatched(t, name, "an update by rancher2")
		w.ExpectEmptyPlan()

		w.Apply("-replace=rancher2_cluster_v2.this")
		expectPatched(t, name, "a rebuild")

		w.Destroy("-target=farrier_patch.autoscaling")
		pool := pools(t, name)[0].(map[string]any)
		if pool["autoscalingMinSize"] != nil || pool["autoscalingMaxSize"] != nil || pool["name"] != "workers" {
			t.Errorf("after destroy the pool is %v", pool)
		}
	})
}
