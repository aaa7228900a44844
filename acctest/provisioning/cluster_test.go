package provisioning_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"terraform-provider-farrier/acctest/harness"
	"terraform-provider-farrier/acctest/sandbox"
)

const clusterAddress = "farrier_rancher_cluster_v2.this"

var updatesCluster = harness.Changes{clusterAddress: harness.Update}

// clusterNamed gives a resource of either provider, with the arguments that every cluster has.
func clusterNamed(address, name, arguments string) string {
	kind, label, _ := strings.Cut(address, ".")
	return fmt.Sprintf(`
resource %q %q {
  name               = %q
  kubernetes_version = "v1.34.3+rke2r1"
  %s
  timeouts {
    create = "2m"
    update = "2m"
    delete = "2m"
  }
}
`, kind, label, name, arguments)
}

// poolNamed gives a pool of the machine config that addPoolConfig has made for a cluster.
func poolNamed(cluster, name, arguments string) string {
	return fmt.Sprintf(`
machine_pools {
  name = %q
  %s
  machine_config {
    kind = "HarvesterConfig"
    name = %q
  }
}
`, name, arguments, cluster)
}

const everyRole = "etcd_role = true\ncontrol_plane_role = true\nworker_role = true\n"

func addPoolConfig(t *testing.T, cluster string) {
	server.Apply(t, fmt.Sprintf(`{apiVersion: rke-machine-config.cattle.io/v1, kind: HarvesterConfig, metadata: {namespace: fleet-default, name: %s}, vmNamespace: vms}`, cluster))
}

// editCluster is someone else's JSON patch.
func editCluster(t *testing.T, name, operations string) {
	t.Helper()
	_, err := server.Kubectl(t, "patch", "clusters.provisioning.cattle.io", "-n", "fleet-default", name, "--type=json", "-p", operations)
	must(t, err)
}

// awaitReady is for a cluster that someone else has made. Until it is ready, Rancher may still write to its spec.
func awaitReady(t *testing.T, name string) {
	sandbox.Eventually(t, "the cluster to be ready", func() bool { return sandbox.Field(liveCluster(t, name), "status", "ready") == true })
}

func specField(t *testing.T, name string, path ...string) any {
	return sandbox.Field(liveCluster(t, name), append([]string{"spec"}, path...)...)
}

func quantities(t *testing.T, name string) map[string]any {
	byPool := map[string]any{}
	for _, pool := range specField(t, name, "rkeConfig", "machinePools").([]any) {
		byPool[pool.(map[string]any)["name"].(string)] = pool.(map[string]any)["quantity"]
	}
	return byPool
}

func expectSame(t *testing.T, what string, got, want any) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

// expectSpecUntouched fails the test if the cluster's spec was written to, even with the same meaning.
func expectSpecUntouched(t *testing.T, name string, during func()) {
	t.Helper()
	before := liveCluster(t, name)
	during()
	after := liveCluster(t, name)
	expectSame(t, "the spec", after.Object["spec"], before.Object["spec"])
	expectSame(t, "the generation", after.GetGeneration(), before.GetGeneration())
}

func TestAnotherSpellingOrOrderWritesNothing(t *testing.T) {
	t.Parallel()
	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		l := newRancher(t)
		l.serve(w, l.Admin)
		name := l.name("spelt")
		addPoolConfig(t, name)
		servers, workers := poolNamed(name, "servers", everyRole), poolNamed(name, "workers", "worker_role = true\nquantity = 2")
		configure := func(pools, values, affinity, cpu string) {
			w.Config(clusterNamed(clusterAddress, name, fmt.Sprintf(`
cluster_agent_deployment_customization {
  override_affinity = %q
  override_resource_requirements { cpu_limit = %q }
}
rke_config {
  chart_values = %q
  %s
}`, affinity, cpu, values, pools)))
		}
		configure(servers+workers, "b: {limits: null}\na: {}", `{"nodeAffinity": {}}`, "0.5")
		w.Apply()
		expectSame(t, "the chart values", specField(t, name, "rkeConfig", "chartValues"), map[string]any{"a": map[string]any{}, "b": map[string]any{"limits": nil}})

		// This is how Rancher's controllers write the object back.
		editCluster(t, name, `[
			{op: add, path: /spec/rkeConfig/upgradeStrategy, value: {workerDrainOptions: {enabled: false, ignoreDaemonSets: null, timeout: 0}}},
			{op: add, path: /spec/rkeConfig/machineGlobalConfig, value: null},
			{op: add, path: /spec/clusterAgentDeploymentCustomization/overrideResourceRequirements/limits/cpu, value: 500m}]`)
		configure(servers+workers, `{"a": {}, "b": {"limits": null}} # respelt`, `{"nodeAffinity":{}}`, "500m")
		w.ExpectEmptyPlan()

		configure(workers+servers, "a: {}\nb: {limits: null}", `{"nodeAffinity":{}}`, "500m")
		expectSpecUntouched(t, name, func() { w.Apply().ExpectNoWarnings() })
		w.ExpectEmptyPlan()
	})
}

func TestAnOmittedQuantityIsLeftToTheAutoscaler(t *testing.T) {
	t.Parallel()
	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		l := newRancher(t)
		l.serve(w, l.Admin)
		name := l.name("scaled")
		addPoolConfig(t, name)
		configure := func(handedOver string) {
			w.Config(clusterNamed(clusterAddress, name, "wait_for_ready = false\nrke_config {"+poolNamed(name, "servers", everyRole)+poolNamed(name, "handed", "worker_role = true\n"+handedOver)+
				poolNamed(name, "ranged", "worker_role = true\nautoscaling_min_size = 2\nautoscaling_max_size = 9")+
				poolNamed(name, "fixed", "worker_role = true\nquantity = 0")+"}"))
		}
		configure("quantity = 3")
		w.Apply()
		expectSame(t, "the new pools", quantities(t, name), map[string]any{"servers": int64(1), "handed": int64(3), "ranged": int64(2), "fixed": int64(0)})

		editCluster(t, name, `[{op: add, path: /spec/rkeConfig/machinePools/2/quantity, value: 7}, {op: add, path: /spec/rkeConfig/machinePools/3/quantity, value: 1}]`)
		configure("drain_before_delete = true")
		plan := w.ExpectPlan(updatesCluster)
		editCluster(t, name, `[{op: add, path: /spec/rkeConfig/machinePools/2/quantity, value: 8}]`)
		plan.Apply()
		expectSame(t, "the pools", quantities(t, name), map[string]any{"servers": int64(1), "handed": int64(3), "ranged": int64(8), "fixed": int64(0)})
		w.ExpectEmptyPlan()
	})
}

func TestAClustersIDNamesItToOtherResources(t *testing.T) {
	t.Parallel()
	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		l := newRancher(t)
		l.serve(w, l.Admin)
		name, namespace := l.name("named"), server.Namespace(t)
		addPoolConfig(t, name)
		w.Config(clusterNamed(clusterAddress, name, "rke_config {"+poolNamed(name, "all", everyRole)+"}") + fmt.Sprintf(`
resource "farrier_config_map_v1" "inside" {
  cluster = farrier_rancher_cluster_v2.this.id
  metadata {
    namespace = %q
    name      = "inside"
  }
}
ephemeral "farrier_cluster_registration" "join" {
  cluster = farrier_rancher_cluster_v2.this.id
}`, namespace))
		w.Apply()
		expectSame(t, "id", w.Attr(clusterAddress, "id"), "fleet-default/"+name)
		expectSame(t, "cluster_v1_id", w.Attr(clusterAddress, "cluster_v1_id"), l.Cluster(name).ID)
		expectSame(t, "the ConfigMap's cluster", w.Attr("farrier_config_map_v1.inside", "resolved_cluster"), "rancher:"+l.Cluster(name).ID)
	})
}

func TestACreateThatFindsItsNameTakenChangesNothingAndLeavesNothing(t *testing.T) {
	t.Parallel()
	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		l := newRancher(t)
		l.serve(w, l.Admin)
		name := l.name("taken")
		server.Apply(t, fmt.Sprintf(`{apiVersion: provisioning.cattle.io/v1, kind: Cluster, metadata: {namespace: fleet-default, name: %s}, spec: {}}`, name))
		awaitReady(t, name)
		w.Canary("kubeconfig")
		w.Config(clusterNamed(clusterAddress, name, `
rke_config {
  machine_selector_config { config_wo = { cloud-provider-config = var.kubeconfig } }
}`))
		expectSpecUntouched(t, name, func() { w.ApplyError("add a moved block").ExpectWarning("Cluster already exists") })
		if len(w.State().Resources) > 0 || cloudConfigSecret(t, name) != nil {
			t.Error("the failed create has left a resource or its Secret")
		}
	})
}

func TestMistakesInAClustersArgumentsAreRefusedWithoutQuotingASecret(t *testing.T) {
	t.Parallel()
	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		w.Config(clusterNamed(clusterAddress, "wrong", `
agent_env_vars { name = "EMPTY" }
rke_config {
  machine_pool_defaults { hostname_length_limit = 5 }
  upgrade_strategy { worker_concurrency = "0%" }
  networking { stack_preference = "both" }
  chart_values    = "- a list"
  chart_values_wo = "password: [written-out"
}`))
		result := w.Try("validate").ExpectError("agent_env_vars[0].value or its value_wo must be set", "rke_config.chart_values must hold a map", "rke_config.chart_values_wo cannot be read",
			"hostname_length_limit must be from 10 to 63", "worker_concurrency must be a number", "stack_preference must be one of")
		if result.Says("written-out") {
			t.Errorf("the error quotes the value:\n%s", result.Text())
		}
	})
}
