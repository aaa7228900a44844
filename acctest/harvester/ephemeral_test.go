package harvester_test

import (
	"fmt"
	"strings"
	"testing"

	"terraform-provider-farrier/acctest/harness"
	"terraform-provider-farrier/acctest/sandbox"
	"terraform-provider-farrier/acctest/tools"
)

func TestTheGuidesVariationsReplaceAPastedKubeconfigAndSettle(t *testing.T) {
	t.Parallel()
	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		l := newLab(t, "v1.6.0")
		l.serve(w)
		guests := map[string]string{"prod": sandbox.Name("prod"), "edge": sandbox.Name("edge")}
		for variable, name := range guests {
			w.Var(variable, name)
			l.Prepare(name, server.Config())
		}
		w.Var("cloud_credential_id", l.credential)
		w.Config(`
resource "rancher2_cluster_v2" "prod" {
  name               = var.prod
  kubernetes_version = "v1.34.3+rke2r1"
  rke_config {
    machine_selector_config { config = yamlencode({ cloud-provider-name = "harvester", cloud-provider-config = "pasted" }) }
    chart_values = yamlencode({ harvester-cloud-provider = { clusterName = var.prod } }) # As in rancher2's docs. The chart ignores it.
  }
  lifecycle { ignore_changes = [rke_config[0].machine_selector_config] }
}`)
		w.Apply()

		w.Config("")
		w.Example("harvester-variations")
		takeover := w.Plan()
		takeover.ExpectWarning(`runs under the name "kubernetes"`)
		takeover.Apply()
		for _, name := range guests {
			plan, err := l.NodePlan(t.Context(), name)
			must(t, err)
			credential := parse(t, plan.CloudProviderConfig)
			if expectAlive(t, "the nodes' token", credential.Token); credential.Account().Name != name {
				t.Errorf("the nodes of %s get the token of %v", name, credential.Account())
			}
		}
		cluster := server.Get(t, "provisioning.cattle.io/v1", "Cluster", "fleet-default", guests["prod"])
		chart := func(path ...string) any {
			return sandbox.Field(cluster, append([]string{"spec", "rkeConfig", "chartValues", "harvester-cloud-provider"}, path...)...)
		}
		if chart("replicasCount") != int64(2) || chart("global", "cattle", "clusterName") != "kubernetes" {
			t.Errorf("the chart's values are %v", chart())
		}
		w.ExpectEmptyPlan()

		server.Delete(t, "v1", "ServiceAccount", l.namespace, guests["edge"])
		w.Apply().ExpectChanges(harness.Changes{"farrier_rancher_secret.edge": harness.Update})
		expectAlive(t, "the new account's token", parse(t, secretValue(t, "fleet-default", guests["edge"]+"-cloud-config", "credential")).Token)
	})
}

func TestTheEphemeralKubeconfigWaitsForWhatThisApplyCreates(t *testing.T) {
	t.Parallel()
	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		l := newLab(t, "v1.7.0")
		l.serve(w)
		w.Var("path", server.KubeconfigPath)
		w.Config(`
resource "terraform_data" "path" { input = var.path }
provider "farrier" {
  rancher {}
  cluster {
    cluster_name = "late"
    config_path  = terraform_data.path.output
  }
}
ephemeral "farrier_harvester_cloud_provider_kubeconfig" "unknown" {
  harvester_cluster    = "late"
  namespace            = var.namespace
  service_account_name = "unknown"
  server               = "https://harvester.example.com:6443"
}
ephemeral "farrier_harvester_cloud_provider_kubeconfig" "after" {
  cloud_credential_id  = var.credential
  namespace            = var.namespace
  service_account_name = "after"
  after                = terraform_data.path.id
}
resource "farrier_rancher_secret" "both" {
  namespace = var.namespace
  name      = "both"
  data_wo = {
    unknown = ephemeral.farrier_harvester_cloud_provider_kubeconfig.unknown.kubeconfig
    after   = ephemeral.farrier_harvester_cloud_provider_kubeconfig.after.kubeconfig
  }
}`)
		plan := w.Plan()
		l.expectPresent("unknown", none)
		l.expectPresent("after", none)
		plan.Apply()
		for key, host := range map[string]string{"unknown": "https://harvester.example.com:6443", "after": "https://127.0.0.10:6443"} {
			credential := parse(t, secretValue(t, l.namespace, "both", key))
			if expectAlive(t, "the token", credential.Token); credential.Server != host {
				t.Errorf("%s has the server %s", key, credential.Server)
			}
		}
	})
}

func TestEachUselessCloudCredentialGetsItsOwnMessage(t *testing.T) {
	t.Parallel()
	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		l := newLab(t, "v1.7.0")
		l.serve(w)
		external, err := l.AddExternalCloudCredential(t.Context(), sandbox.Name("external"), "kubeconfig")
		must(t, err)
		var config strings.Builder
		for name, arguments := range map[string]string{
			"external": fmt.Sprintf("cloud_credential_id = %q", external),
			"absent":   `cloud_credential_id = "cattle-global-data:cc-absent"`,
			"rancher":  `harvester_cluster = "local"`,
			"readonly": "cloud_credential_id = var.credential\ncreate = false",
		} {
			fmt.Fprintf(&config, "ephemeral \"farrier_harvester_cloud_provider_kubeconfig\" %q {\nnamespace = var.namespace\nservice_account_name = \"a\"\n%s\n}\n", name, arguments)
		}
		w.Config(config.String())
		w.PlanError("external Harvester", "no such cloud credential", "check that this is a Harvester cluster", "create is false")
		l.expectPresent("a", none)
	})
}

// Terraform 1.10 has ephemeral resources and no write-only arguments, so the kubeconfig goes into a provider block.
func TestTheEphemeralKubeconfigAndTheResourceWorkOnTerraform110(t *testing.T) {
	t.Parallel()
	w, l := harness.New(t, tools.Terraform110), newLab(t, "v1.7.0")
	l.serve(w)
	w.Var("server", server.Host)
	server.Apply(t, `{apiVersion: kubevirt.io/v1, kind: VirtualMachine, metadata: {name: node, namespace: `+l.namespace+`}}`)
	w.Config(cloudProvider(byCredential) + `
ephemeral "farrier_harvester_cloud_provider_kubeconfig" "guest" {
  cloud_credential_id  = var.credential
  namespace            = var.namespace
  service_account_name = "guest"
  server               = var.server
}
provider "farrier" {
  alias = "guest"
  cluster {
    cluster_name = "harvester"
    kubeconfig   = ephemeral.farrier_harvester_cloud_provider_kubeconfig.guest.kubeconfig
  }
}
data "farrier_resources" "machines" {
  provider    = farrier.guest
  cluster     = "harvester"
  api_version = "kubevirt.io/v1"
  kind        = "VirtualMachine"
  namespace   = var.namespace
}
output "machine" { value = data.farrier_resources.machines.objects[0].metadata.name }`)
	w.Plan().Apply()
	if got := w.Output("machine"); got != "node" {
		t.Errorf("the kubeconfig showed the machine %v", got)
	}
	expectAlive(t, "the resource's token", l.delivered(w, prodSecret).Token)
}
