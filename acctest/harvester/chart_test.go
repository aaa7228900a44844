package harvester_test

import (
	"fmt"
	"testing"

	"terraform-provider-farrier/acctest/harness"
	"terraform-provider-farrier/acctest/sandbox"
	"terraform-provider-farrier/internal/task/harvester"
)

// addGuest gives Rancher the cluster prod, in the namespace that cloudProvider names for its Secret.
func (l *lab) addGuest(rkeConfig string) {
	l.t.Helper()
	server.Apply(l.t, fmt.Sprintf(`{apiVersion: provisioning.cattle.io/v1, kind: Cluster, metadata: {name: prod, namespace: %s}, spec: {rkeConfig: %s}}`,
		l.namespace, rkeConfig))
}

func expectClusterName(t *testing.T, w *harness.Workspace, name string) {
	t.Helper()
	if got := w.Attr(prod, "chart_values"); got != harvester.ChartValues(name) {
		t.Fatalf("chart_values does not name the cluster %s:\n%v", name, got)
	}
}

func TestAGuestRunsUnderTheNameThatItsChartIsGiven(t *testing.T) {
	t.Parallel()
	l := newLab(t, "v1.7.0")
	const config = `{kind: HelmChartConfig, metadata: {name: %s}, spec: {valuesContent: 'global: {cattle: {clusterName: %s}}'}}`
	manifest := fmt.Sprintf(config+"\n---\n"+config, "rke2-calico", "calico", "harvester-cloud-provider", "manifest")
	chart := func(values string) string { return `{chartValues: {harvester-cloud-provider: ` + values + `}}` }
	for _, c := range []struct{ rkeConfig, want string }{
		{`{}`, "kubernetes"},
		{chart(`{clusterName: ignored}`), "kubernetes"},
		{chart(`{global: {cattle: {clusterName: ""}}}`), "kubernetes"},
		{chart(`{global: {cattle: {clusterName: older}}}`), "older"},
		{chart(`{global: {cattle: {clusterName: older}}, extraArgs: [--cluster-name=flag, --v=2]}`), "flag"},
		{chart(`{extraArgs: [--cluster-name, apart]}`), "apart"},
		{fmt.Sprintf(`{additionalManifest: %q}`, manifest), "manifest"},
		{`{additionalManifest: "not: [yaml"}`, "kubernetes"},
	} {
		l.addGuest(c.rkeConfig)
		guest, err := harvester.FindGuest(t.Context(), l.declared(server.Token).Client, "prod", "elsewhere", l.namespace)
		if want := (harvester.Guest{Exists: true, ClusterName: c.want}); err != nil || guest != want {
			t.Errorf("%s: got %+v, %v", c.rkeConfig, guest, err)
		}
	}
}

func TestAnImportAndAReplacementKeepTheNameThatTheGuestRunsUnder(t *testing.T) {
	t.Parallel()
	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		l := newLab(t, "v1.7.0")
		l.serve(w)
		l.addGuest(`{chartValues: {harvester-cloud-provider: {clusterName: prod}}}`)
		text, err := l.obtain(l.asAdmin(), "prod").Kubeconfig()
		must(t, err)
		server.Apply(t, fmt.Sprintf(`{apiVersion: v1, kind: Secret, stringData: {credential: %q}, metadata: {name: %s, namespace: %s}}`, text, prodSecret, l.namespace))
		w.Config(cloudProvider(byCredential))
		w.Import(prod, fmt.Sprintf("cluster=%s,%[2]s/prod,secret=%[2]s/%s", l.credential, l.namespace, prodSecret))
		w.Apply()
		expectClusterName(t, w, "kubernetes")
		w.Apply("-replace=" + prod)
		expectClusterName(t, w, "kubernetes")
	})
}

func TestChartClusterNameRenamesARunningGuestWithAWarningAndForGood(t *testing.T) {
	t.Parallel()
	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		l := newLab(t, "v1.7.0")
		l.serve(w)
		l.addGuest(`{chartValues: {harvester-cloud-provider: {clusterName: prod}}}`)
		w.Config(cloudProvider(byCredential))
		w.Apply()
		expectClusterName(t, w, "kubernetes")

		w.Config(cloudProvider(byCredential + `chart_cluster_name = "prod"`))
		w.Apply().ExpectChanges(sameBytes).ExpectWarning("may get new addresses")
		expectClusterName(t, w, "prod")
		w.Config(cloudProvider(byCredential))
		w.Apply()
		expectClusterName(t, w, "prod")
	})
}

const byName = "harvester_cluster = var.harvester\n"

// serveAsMember is serve for a user who may see Harvester's virtual machines, and not Rancher's clusters.
func (l *lab) serveAsMember(w *harness.Workspace) {
	l.t.Helper()
	l.serve(w)
	member := l.NewBaseUser() // A standard user could tell that the guest does not exist.
	must(l.t, l.harvester.Grant(l.t.Context(), member))
	server.Grant(l.t, member.ID, l.onAccounts("get", "create", "update", "patch", "delete"), l.listMachines())
	w.Setenv("RANCHER_TOKEN_KEY", member.Token)
	w.Var("harvester", l.harvester.ID)
}

func TestAUserWhoMayNotReadAGuestMustNameItOnceItHasMachines(t *testing.T) {
	t.Parallel()
	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		l := newLab(t, "v1.7.0")
		l.serveAsMember(w)
		addMachine := func(name, guest string) {
			server.Apply(t, fmt.Sprintf(`{apiVersion: kubevirt.io/v1, kind: VirtualMachine,
  metadata: {name: %s, namespace: %s, labels: {guestcluster.harvesterhci.io/name: %s}}}`, name, l.namespace, guest))
		}
		addMachine("prod-eu-all-1", "prod-eu")
		w.Config(cloudProvider(byName))
		plan := w.Plan()
		plan.ExpectText(`clusterName: prod`).ExpectNoWarnings()

		addMachine("prod-all-1", "prod")
		w.Try("apply", plan.File).ExpectError("has virtual machines of it", "chart_cluster_name")
		l.expectPresent("prod", none)
		w.Config(cloudProvider(byName + `chart_cluster_name = "kubernetes"`))
		w.Apply()
		expectClusterName(t, w, "kubernetes")
	})
}

// A custom cluster's machines do not show whose they are.
func TestAUserWhoMayNotReadAGuestMustNameItToReplaceOrImportItsKubeconfig(t *testing.T) {
	t.Parallel()
	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		l := newLab(t, "v1.7.0")
		l.serveAsMember(w)
		w.Config(cloudProvider(byName + `chart_cluster_name = "kubernetes"`))
		w.Apply()

		w.Config(cloudProvider(byName))
		w.Try("plan", "-replace="+prod).ExpectError("may be running", prodSecret, "chart_cluster_name")
		w.Run("state", "rm", prod)
		w.Import(prod, fmt.Sprintf("cluster=%s,%[2]s/prod,secret=%[2]s/%s", l.harvester.ID, l.namespace, prodSecret))
		w.PlanError("its kubeconfig was imported", "chart_cluster_name")
	})
}

func TestACreateForAGuestWithoutChartValuesKeepsItsNameUntilItIsRebuilt(t *testing.T) {
	t.Parallel()
	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		l := newLab(t, "v1.7.0")
		l.serve(w)
		name := sandbox.Name("prod")
		l.Prepare(name, server.Config())
		w.Var("prod", name)
		const guest = `
resource "rancher2_cluster_v2" "prod" {
  name               = var.prod
  kubernetes_version = "v1.34.3+rke2r1"
  rke_config {
    machine_selector_config { config = %s }
    chart_values = %s
  }
}`
		w.Configf(guest, `"cloud-provider-name: harvester"`, "null")
		w.Apply()
		w.Configf(guest+`
resource "farrier_harvester_cloud_provider" "prod" {
  cloud_credential_id = var.credential
  namespace           = var.namespace
  guest_cluster_name  = var.prod
}`, prod+".machine_selector_config", prod+".chart_values")
		w.Apply()
		expectClusterName(t, w, "kubernetes")
		w.ExpectEmptyPlan()

		w.Try("apply", "-auto-approve", "-replace="+prod, "-replace=rancher2_cluster_v2.prod").ExpectError("inconsistent final plan")
		w.Apply()
		expectClusterName(t, w, name)
	})
}
