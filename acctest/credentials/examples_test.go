package credentials_test

import (
	"fmt"
	"testing"

	"github.com/google/go-cmp/cmp"

	"terraform-provider-farrier/acctest/harness"
	"terraform-provider-farrier/acctest/sandbox"
	"terraform-provider-farrier/acctest/standin"
)

func TestWriteOnlyValuesReachTheNodesByReference(t *testing.T) {
	t.Parallel()
	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		r, name := newRancher(t, w), sandbox.Name("secrets")
		r.Prepare(name, local.Config())
		w.Example("rancher-secrets")
		w.Var("name", name)
		want := standin.NodePlan{
			Registries: map[string]map[string]string{"registry.example.com": {"username": "puller", "password": w.Canary("registry_password")}},
			S3:         map[string]string{"accessKey": "etcd-snapshots", "secretKey": w.Canary("s3_secret_key")},
			Files:      map[string]string{"/etc/rancher/audit-token": w.Canary("audit_token")},
		}
		expectDelivered := func() {
			t.Helper()
			got, err := r.NodePlan(t.Context(), name)
			must(t, err)
			if diff := cmp.Diff(want, got); diff != "" {
				t.Error(diff)
			}
		}

		w.Plan().Apply()
		expectDelivered()

		want.Registries["registry.example.com"]["password"] = w.Canary("registry_password")
		w.Apply().ExpectChanges(harness.Changes{"farrier_rancher_secret.registry": harness.Update})
		expectDelivered()

		w.Destroy()
		if local.Get(t, "v1", "Secret", "fleet-default", name+"-s3") != nil {
			t.Error("a Secret is left")
		}
	})
}

func TestAPatchOfRancher2sOwnObjectReturnsInTheSameApply(t *testing.T) {
	t.Parallel()
	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		r, name := newRancher(t, w), sandbox.Name("patched")
		r.Prepare(name, local.Config())
		w.Example("patch-rancher-cluster")
		w.Var("name", name)
		w.Var("machine_config", map[string]string{"kind": "HarvesterConfig", "name": "nodes"})
		const apiVersion = "provisioning.cattle.io/v1"
		pools := func() []any {
			return sandbox.Field(local.Get(t, apiVersion, "Cluster", "fleet-default", name), "spec", "rkeConfig", "machinePools").([]any)
		}
		expectPatched := func(after string) {
			t.Helper()
			if pool := pools()[0].(map[string]any); pool["autoscalingMaxSize"] != int64(10) || pool["quantity"] != int64(2) {
				t.Fatalf("after %s the pool is %v", after, pool)
			}
		}

		w.Apply()
		expectPatched("the first apply")
		w.ExpectEmptyPlan()

		edited := pools()
		edited[0].(map[string]any)["autoscalingMaxSize"] = 3
		_, err := local.Do(t.Context(), "PATCH", "/apis/"+apiVersion+"/namespaces/fleet-default/clusters/"+name,
			map[string]any{"spec": map[string]any{"rkeConfig": map[string]any{"machinePools": edited}}})
		must(t, err)
		w.Apply().ExpectChanges(harness.Changes{"farrier_patch.autoscaling": harness.Update})
		expectPatched("an outside edit")

		w.Var("kubernetes_version", "v1.34.3+rke2r1")
		w.Apply().ExpectChanges(harness.Changes{"rancher2_cluster_v2.this": harness.Update, "farrier_patch.autoscaling": harness.Replace})
		expectPatched("an update by rancher2")
		w.ExpectEmptyPlan()

		w.Apply("-replace=rancher2_cluster_v2.this")
		expectPatched("a rebuild")

		w.Destroy("-target=farrier_patch.autoscaling")
		if pool := pools()[0].(map[string]any); pool["autoscalingMinSize"] != nil || pool["autoscalingMaxSize"] != nil || pool["name"] != "workers" {
			t.Errorf("after destroy the pool is %v", pool)
		}
	})
}

// The guest's workloads have fixed names, so this is the only test that uses the spare cluster's kube-system.
func TestAGuestsVMsMigrateAndItsPodsRestartOnlyAfterItsNodes(t *testing.T) {
	t.Parallel()
	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		r, name, namespace := newRancher(t, w), sandbox.Name("guest"), local.Namespace(t)
		harvester, err := r.AddHarvester(t.Context(), name+"-harvester", local.Config(), "v1.7.0")
		must(t, err)
		_, err = r.AddCloudCredential(t.Context(), name+"-harvester", harvester)
		must(t, err)
		r.Prepare(name, spare.Config())

		addVM := func(vm, guest string) {
			local.Apply(t, fmt.Sprintf(`
apiVersion: kubevirt.io/v1
kind: VirtualMachine
metadata: {name: %s, namespace: %s, labels: {guestcluster.harvesterhci.io/name: %s}}
spec: {template: {spec: {evictionStrategy: LiveMigrateIfPossible}}}`, vm, namespace, guest))
		}
		expectStrategy := func(vm, want string) {
			t.Helper()
			if got := sandbox.Field(local.Get(t, "kubevirt.io/v1", "VirtualMachine", namespace, vm), "spec", "template", "spec", "evictionStrategy"); got != want {
				t.Errorf("VM %s has the strategy %v, want %s", vm, got, want)
			}
		}
		workloads := map[string]string{"harvester-cloud-provider": "Deployment", "harvester-csi-driver-controllers": "Deployment", "harvester-csi-driver": "DaemonSet"}
		for workload, kind := range workloads {
			spare.Apply(t, fmt.Sprintf(`
apiVersion: apps/v1
kind: %s
metadata: {name: %s, namespace: kube-system}
spec:
  selector: {matchLabels: {app: %[2]s}}
  template: {metadata: {labels: {app: %[2]s}}, spec: {containers: [{name: main, image: example.invalid/main}]}}`, kind, workload))
			t.Cleanup(func() { spare.Delete(t, "apps/v1", kind, "kube-system", workload) })
		}
		expectPodsAt := func(revision any) {
			t.Helper()
			for workload, kind := range workloads {
				got := sandbox.Field(spare.Get(t, "apps/v1", kind, "kube-system", workload), "spec", "template", "metadata", "annotations", "cloud-config-revision")
				if got != revision {
					t.Errorf("%s is at revision %v, want %v", workload, got, revision)
				}
			}
		}
		addVM("first", name)
		addVM("foreign", "another")
		w.Example("harvester-live-migration")
		w.Var("name", name)
		w.Var("harvester", name+"-harvester")
		w.Var("namespace", namespace)

		w.Apply()
		before := w.Attr("farrier_harvester_cloud_provider.this", "revision")
		expectPodsAt(before)
		expectStrategy("first", "LiveMigrate")
		expectStrategy("foreign", "LiveMigrateIfPossible")
		w.ExpectEmptyPlan()

		addVM("newcomer", name)
		must(t, r.Cluster(name).HoldNodes(t.Context(), true))
		w.Var("rotation", "2")
		mark := local.Mark(t)
		apply := w.Start("apply", "-auto-approve")
		apply.Await("Farrier to watch for the nodes' update", func() bool {
			return len(local.Since(t, mark).By(w.Agent).Where(func(r sandbox.Request) bool { return r.Verb == "watch" && r.Resource == "rkecontrolplanes" })) > 0
		})
		expectPodsAt(before)
		must(t, r.Cluster(name).HoldNodes(t.Context(), false))
		apply.Wait().ExpectSuccess()
		after := w.Attr("farrier_harvester_cloud_provider.this", "revision")
		if after == before {
			t.Error("the rotation kept the revision")
		}
		expectPodsAt(after)
		expectStrategy("newcomer", "LiveMigrate")

		w.Destroy()
		expectStrategy("first", "LiveMigrateIfPossible")
	})
}
