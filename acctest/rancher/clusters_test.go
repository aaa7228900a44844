package rancher_test

import (
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"terraform-provider-farrier/acctest/harness"
	"terraform-provider-farrier/acctest/sandbox"
	"terraform-provider-farrier/internal/base/failure"
	"terraform-provider-farrier/internal/base/retry"
	"terraform-provider-farrier/internal/client/kube"
)

// awaitID gives the id of the management cluster that Rancher makes for a provisioning one, once that is set up.
func (a account) awaitID(cluster kube.Ref) (id string) {
	a.t.Helper()
	sandbox.Eventually(a.t, "the cluster's id", func() bool {
		id, _ = sandbox.Field(a.get(cluster), "status", "clusterName").(string)
		return id != "" && hasProjects(a.get(managementCluster(id)))
	})
	if *isReal {
		a.awaitQuiet(managementCluster(id))
	}
	a.t.Cleanup(func() {
		a.remove(cluster)
		a.remove(kube.Core("Namespace", "", id))
	})
	return id
}

// awaitQuiet waits until Rancher's controllers have stopped writing an object. A cluster that is deleted sooner can leave its
// system project behind, which then holds up the deletion of its namespace.
func (a account) awaitQuiet(ref kube.Ref) {
	a.t.Helper()
	const quiet = 5 * time.Second
	version, since := "", time.Now()
	sandbox.Eventually(a.t, "the controllers to finish with "+ref.String(), func() bool {
		if now := a.get(ref).GetResourceVersion(); now != version {
			version, since = now, time.Now()
		}
		return time.Since(since) > quiet
	})
}

func managementCluster(id string) kube.Ref {
	return kube.Ref{APIVersion: "management.cattle.io/v3", Kind: "Cluster", Name: id}
}

func hasProjects(cluster *unstructured.Unstructured) bool {
	conditions, _ := sandbox.Field(cluster, "status", "conditions").([]any)
	return slices.ContainsFunc(conditions, func(entry any) bool {
		condition := entry.(map[string]any)
		return condition["type"] == "SystemProjectCreated" && condition["status"] == "True"
	})
}

// postCluster makes a cluster by the route that the rancher2 provider and the dashboard take.
func (a account) postCluster(cluster kube.Ref, spec map[string]any) {
	a.t.Helper()
	object := cluster.Object()
	object.SetLabels(map[string]string{"team": "a"})
	object.Object["spec"] = spec
	a.post("/k8s/clusters/local/v1/provisioning.cattle.io.clusters", object.Object)
}

func TestAStandardUserPlansThePatchOfAClusterThatDoesNotExistYet(t *testing.T) {
	t.Parallel()
	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		newAdmin(t).newStandardUser().use(w)
		w.Example("patch-rancher-cluster")
		w.Var("name", uniqueName())
		w.Var("machine_config", map[string]string{"kind": "HarvesterConfig", "name": "nodes"})
		w.WriteFile("workload.tf", `
resource "farrier_manifest" "workload" {
  cluster  = "fleet-default/${var.name}"
  manifest = { apiVersion = "v1", kind = "ConfigMap", metadata = { name = "a", namespace = "default" } }
}`)
		w.ExpectPlan(harness.Changes{
			"rancher2_cluster_v2.this": harness.Create, "farrier_patch.autoscaling": harness.Create, "farrier_manifest.workload": harness.Create,
		})
	})
}

func TestAStandardUserManagesAClusterAndAMachineConfig(t *testing.T) {
	t.Parallel()
	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		admin := newAdmin(t)
		admin.newStandardUser().use(w)
		cluster, config := admin.reserveCluster(), admin.reserve("rke-machine-config.cattle.io/v1", "HarvesterConfig", "fleet-default")
		w.Var("cluster", cluster.Name)
		w.Var("config", config.Name)
		w.Var("spec", map[string]any{"agentEnvVars": []any{map[string]string{"name": "ZONE", "value": "a"}}})
		w.Config(`
resource "farrier_manifest" "cluster" {
  cluster  = "local"
  manifest = {
    apiVersion = "provisioning.cattle.io/v1", kind = "Cluster"
    metadata   = { name = var.cluster, namespace = "fleet-default" }
    spec       = var.spec
  }
}
resource "farrier_manifest" "config" {
  cluster  = "local"
  manifest = {
    apiVersion  = "rke-machine-config.cattle.io/v1", kind = "HarvesterConfig"
    metadata    = { name = var.config, namespace = "fleet-default" }
    vmNamespace = "vms"
  }
}
ephemeral "farrier_cluster_registration" "a" {
  cluster = "fleet-default/${var.cluster}"
  after   = farrier_manifest.cluster.uid
}`)
		w.Apply().ExpectNoWarnings()
		admin.awaitID(cluster)

		w.Var("spec", map[string]any{"enableNetworkPolicy": false})
		w.Apply().ExpectChanges(harness.Changes{"farrier_manifest.cluster": harness.Update})
		if dropped := sandbox.Field(admin.get(cluster), "spec", "agentEnvVars"); dropped != nil {
			t.Errorf("a field that was dropped is still %v", dropped)
		}

		w.Destroy()
		if admin.get(cluster) != nil || admin.get(config) != nil {
			t.Error("destroy has left the cluster or the machine config")
		}
	})
}

func TestAStandardUserCanTellADeletedClusterFromSomeoneElses(t *testing.T) {
	t.Parallel()
	admin := newAdmin(t)
	user, cluster := admin.newStandardUser(), admin.reserveCluster()
	admin.postCluster(cluster, map[string]any{})
	id, ctx := admin.awaitID(cluster), retry.WithBudget(t.Context(), 0)
	expect := func(want failure.Kind) {
		t.Helper()
		if _, err := user.RefreshCluster(ctx, cluster.Namespace+"/"+cluster.Name, id); !failure.Is(err, want) {
			t.Errorf("the management cluster is not %s: %v", want, err)
		}
		if _, err := user.local().Get(ctx, cluster); !failure.Is(err, want) {
			t.Errorf("the provisioning cluster is not %s: %v", want, err)
		}
	}
	expect(failure.Forbidden)

	admin.remove(cluster)
	expect(failure.Gone)
}

func TestAnImportOfRancher2sClusterHasTheUsersFieldsAndCanDropAPool(t *testing.T) {
	t.Parallel()
	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		admin := newAdmin(t)
		admin.use(w)
		cluster := admin.reserveCluster()
		// The pools are empty and their machine config does not exist, so Rancher builds nothing.
		spec := func(names ...string) map[string]any {
			var pools []any
			for _, name := range names {
				pools = append(pools, map[string]any{
					"name": name, "workerRole": true, "quantity": 0.0, "machineConfigRef": map[string]any{"kind": "HarvesterConfig", "name": cluster.Name},
				})
			}
			return map[string]any{"kubernetesVersion": "v1.34.3+rke2r1", "rkeConfig": map[string]any{"machinePools": pools}}
		}
		admin.postCluster(cluster, spec("kept", "dropped"))
		admin.awaitID(cluster)
		sandbox.Eventually(t, "Rancher's finalizers", func() bool { return len(admin.get(cluster).GetFinalizers()) > 1 })

		metadata := map[string]any{"name": cluster.Name, "namespace": cluster.Namespace, "labels": map[string]any{"team": "a"}}
		w.Var("manifest", map[string]any{"apiVersion": cluster.APIVersion, "kind": cluster.Kind, "metadata": metadata, "spec": spec("kept")})
		w.Config(`
resource "farrier_manifest" "a" {
  cluster  = "local"
  manifest = var.manifest
}`)
		w.Import("farrier_manifest.a", "cluster=local,apiVersion=provisioning.cattle.io/v1,kind=Cluster,namespace=fleet-default,name="+cluster.Name)
		want := map[string]any{"apiVersion": cluster.APIVersion, "kind": cluster.Kind, "metadata": metadata, "spec": spec("kept", "dropped")}
		if diff := cmp.Diff(want, w.Attr("farrier_manifest.a", "manifest")); diff != "" {
			t.Errorf("the imported manifest (-want +got):\n%s", diff)
		}

		w.Apply()
		live := admin.get(cluster)
		if pools := sandbox.Field(live, "spec", "rkeConfig", "machinePools").([]any); len(pools) != 1 || len(live.GetFinalizers()) < 2 {
			t.Errorf("the cluster has the pools %v and the finalizers %v", pools, live.GetFinalizers())
		}
		w.ExpectEmptyPlan()
	})
}
