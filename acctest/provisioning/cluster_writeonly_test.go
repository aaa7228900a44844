package provisioning_test

import (
	"fmt"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"terraform-provider-farrier/acctest/harness"
	"terraform-provider-farrier/acctest/sandbox"
	"terraform-provider-farrier/internal/client/kube"
)

func cloudConfigSecret(t *testing.T, cluster string) *unstructured.Unstructured {
	return server.Get(t, "v1", "Secret", "fleet-default", cluster+"-cloud-provider-config")
}

// secretsEverywhere has var.secret in each write-only argument, beside a plain value. It is a format for that value
// and for the versions.
const secretsEverywhere = `
wait_for_ready = false
agent_env_vars {
  name  = "ZONE"
  value = "%[1]s"
}
agent_env_vars {
  name             = "HTTPS_PROXY"
  value_wo         = var.secret
  value_wo_version = %[2]s
}
rke_config {
  machine_global_config            = "cni: %[1]s\ntoken: overridden"
  machine_global_config_wo         = yamlencode({ token = var.secret })
  machine_global_config_wo_version = %[2]s
  chart_values                     = "app: {user: %[1]s}"
  chart_values_wo                  = yamlencode({ app = { password = var.secret } })
  chart_values_wo_version          = %[2]s
  additional_manifest              = "name: %[1]s\n"
  additional_manifest_wo           = "name: ${var.secret}"
  additional_manifest_wo_version   = %[2]s
  machine_selector_config {
    config            = "cloud-provider-name: harvester\nprofile: %[1]s"
    config_wo         = { cloud-provider-config = var.secret, agent-token = var.secret }
    config_wo_version = %[2]s
  }
}`

func expectSecretsEverywhere(t *testing.T, name, plain, secret string) {
	t.Helper()
	type fields = map[string]any
	expectSame(t, "the variables", specField(t, name, "agentEnvVars"), []any{fields{"name": "ZONE", "value": plain}, fields{"name": "HTTPS_PROXY", "value": secret}})
	for field, want := range (fields{
		"machineGlobalConfig": fields{"cni": plain, "token": secret},
		"chartValues":         fields{"app": fields{"user": plain, "password": secret}},
		"additionalManifest":  "name: " + plain + "\n---\nname: " + secret,
		"machineSelectorConfig": []any{fields{"config": fields{
			"cloud-provider-name": "harvester", "profile": plain, "agent-token": secret,
			"cloud-provider-config": "secret://fleet-default:" + name + "-cloud-provider-config",
		}}},
	}) {
		expectSame(t, field, specField(t, name, "rkeConfig", field), want)
	}
	expectSame(t, "the Secret", kube.SecretData(cloudConfigSecret(t, name)), map[string]string{"credential": secret})
}

// tamperWithSecrets gives each write-only value another.
func tamperWithSecrets(t *testing.T, w *harness.Workspace, name string) {
	theirs := sandbox.Name("theirs")
	w.Forbid(theirs)
	editCluster(t, name, fmt.Sprintf(`[
		{op: add, path: /spec/agentEnvVars/1/value, value: %[1]s},
		{op: add, path: /spec/rkeConfig/machineGlobalConfig/token, value: %[1]s},
		{op: add, path: /spec/rkeConfig/chartValues/app/password, value: %[1]s},
		{op: add, path: /spec/rkeConfig/additionalManifest, value: "name: %[1]s"},
		{op: add, path: /spec/rkeConfig/machineSelectorConfig/0/config/agent-token, value: %[1]s}]`, theirs))
	server.Patch(t, "v1", "Secret", "fleet-default", name+"-cloud-provider-config", fmt.Sprintf(`{"stringData": {"credential": %q}}`, theirs))
}

func TestAClustersWriteOnlyValuesAreMergedFollowedAndRepaired(t *testing.T) {
	t.Parallel()
	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		l := newRancher(t)
		l.serve(w, l.Admin)
		name, first := l.name("secret"), w.Canary("secret")
		w.Config(clusterNamed(clusterAddress, name, fmt.Sprintf(secretsEverywhere, "one", "null")))
		w.Apply().ExpectNoWarnings()
		expectSecretsEverywhere(t, name, "one", first)
		plan, err := l.NodePlan(t.Context(), name)
		must(t, err)
		expectSame(t, "what the nodes get", plan.CloudProviderConfig, first)
		w.ExpectEmptyPlan()

		revision, second := w.Attr(clusterAddress, "revision"), w.Canary("secret")
		w.Apply().ExpectChanges(updatesCluster)
		expectSecretsEverywhere(t, name, "one", second)
		if w.Attr(clusterAddress, "revision") == revision {
			t.Error("the revision has not changed")
		}

		tamperWithSecrets(t, w, name)
		w.Apply().ExpectText("spec.agentEnvVars[name=HTTPS_PROXY].value", "spec.rkeConfig.machineGlobalConfig.token", "spec.rkeConfig.chartValues.app.password",
			"spec.rkeConfig.additionalManifest", "spec.rkeConfig.machineSelectorConfig", name+"-cloud-provider-config")
		expectSecretsEverywhere(t, name, "one", second)

		w.Config(clusterNamed(clusterAddress, name, "rke_config {\nmachine_selector_config { config = \"profile: one\" }\n}"))
		w.Apply()
		if left := fmt.Sprint(liveCluster(t, name).Object); strings.Contains(left, second) || cloudConfigSecret(t, name) != nil {
			t.Errorf("the Secret or a value has outlived its argument: %s", left)
		}
		w.ExpectEmptyPlan()
	})
}

func TestAClustersVersionedValuesAreWrittenOnlyForANewVersionOrDrift(t *testing.T) {
	t.Parallel()
	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		l := newRancher(t)
		l.serve(w, l.Admin)
		name := l.name("versioned")
		apply := func(plain, version string) (secret string) {
			w.Config(clusterNamed(clusterAddress, name, fmt.Sprintf(secretsEverywhere, plain, version)))
			secret = w.Canary("secret")
			w.Apply()
			return secret
		}
		first := apply("one", "1")
		apply("two", "1")
		expectSecretsEverywhere(t, name, "two", first)
		w.Canary("secret")
		w.ExpectEmptyPlan()

		expectSecretsEverywhere(t, name, "two", apply("two", "2"))
		tamperWithSecrets(t, w, name)
		expectSecretsEverywhere(t, name, "two", apply("two", "2"))

		w.Destroy()
		if liveCluster(t, name) != nil || cloudConfigSecret(t, name) != nil {
			t.Error("destroy has left the cluster or its Secret")
		}
	})
}

func TestAValueThatMovesToItsWriteOnlyTwinLeavesTheStateAndChangesNothing(t *testing.T) {
	t.Parallel()
	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		l := newRancher(t)
		l.serve(w, l.Admin)
		name, secret := l.name("twin"), sandbox.Name("secret")
		w.Var("secret", secret)
		configure := func(suffix, settings string) {
			w.Config(clusterNamed(clusterAddress, name, fmt.Sprintf(`
agent_env_vars {
  name     = "HTTPS_PROXY"
  value%[1]s = var.secret
}
rke_config {
  chart_values%[1]s        = yamlencode({ app = { password = var.secret } })
  additional_manifest%[1]s = "name: ${var.secret}"
  machine_selector_config { config%[1]s = %[2]s }
}`, suffix, settings)))
		}
		configure("", "yamlencode({ token = var.secret })")
		w.Apply()
		configure("_wo", "{ token = var.secret }")
		expectSpecUntouched(t, name, func() { w.Apply().ExpectNoWarnings() })
		expectNotInState(t, w, secret)

		configure("", "yamlencode({ token = var.secret })")
		expectSpecUntouched(t, name, func() { w.Apply() })
		w.ExpectEmptyPlan()
	})
}

func TestWhatOthersPutInAClusterIsKeptAndNeverRead(t *testing.T) {
	t.Parallel()
	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		l := newRancher(t)
		l.serve(w, l.Admin)
		name, theirs := l.name("shared"), sandbox.Name("theirs")
		w.Forbid(theirs)
		w.Config(clusterNamed(clusterAddress, name, `
agent_env_vars {
  name  = "ZONE"
  value = "a"
}
rke_config {
  chart_values = "app: {user: ours}"
  machine_selector_config {}
}`))
		w.Apply()
		editCluster(t, name, fmt.Sprintf(`[
			{op: add, path: /spec/agentEnvVars/0, value: {name: HTTPS_PROXY, value: %[1]s}},
			{op: add, path: /spec/rkeConfig/chartValues/app, value: {user: %[1]s, password: %[1]s}},
			{op: add, path: /spec/rkeConfig/machineSelectorConfig/0/config/token, value: %[1]s}]`, theirs))

		w.Apply().ExpectChanges(updatesCluster).ExpectText("(not shown)")
		type fields = map[string]any
		expectSame(t, "the chart values", specField(t, name, "rkeConfig", "chartValues"), fields{"app": fields{"user": "ours", "password": theirs}})
		expectSame(t, "the variables", specField(t, name, "agentEnvVars"), []any{fields{"name": "HTTPS_PROXY", "value": theirs}, fields{"name": "ZONE", "value": "a"}})
		expectSame(t, "the selectors", specField(t, name, "rkeConfig", "machineSelectorConfig"), []any{fields{"config": fields{"protect-kernel-defaults": false, "token": theirs}}})
		w.ExpectEmptyPlan()
	})
}

func TestAPatchOnAClusterIsNoDriftAndOutlivesItsUpdates(t *testing.T) {
	t.Parallel()
	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		l := newRancher(t)
		l.serve(w, l.Admin)
		name, secret := l.name("patched"), w.Canary("secret")
		configure := func(values string, patches int) {
			w.Config(clusterNamed(clusterAddress, name, fmt.Sprintf("rke_config { chart_values = %q }", values)) + fmt.Sprintf(`
resource "farrier_patch" "top" {
  count       = %d
  cluster     = "local"
  api_version = "provisioning.cattle.io/v1"
  kind        = "Cluster"
  namespace   = "fleet-default"
  name        = farrier_rancher_cluster_v2.this.name
  patch       = { spec = { rkeConfig = { chartValues = { mode = "patched" } } } }
  patch_wo    = { spec = { rkeConfig = { chartValues = { password = var.secret } } } }
}`, patches))
		}
		configure("{mode: one, password: none}", 1)
		w.Apply()
		configure("{mode: two, password: none, added: true}", 1)
		w.Apply().ExpectChanges(updatesCluster)
		expectSame(t, "the patched values", specField(t, name, "rkeConfig", "chartValues"), map[string]any{"mode": "patched", "password": secret, "added": true})

		configure("{mode: two, password: none, added: true}", 0)
		w.Apply().ExpectChanges(harness.Changes{"farrier_patch.top[0]": harness.Delete})
		expectSame(t, "the reverted values", specField(t, name, "rkeConfig", "chartValues"), map[string]any{"mode": "two", "password": "none", "added": true})
	})
}

func TestAnInlineKubeconfigThatRancherMigratesIsNoDrift(t *testing.T) {
	t.Parallel()
	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		l := newRancher(t)
		l.serve(w, l.Admin)
		name := l.name("migrated")
		w.Config(clusterNamed(clusterAddress, name, `
rke_config {
  machine_selector_config { config = "{cloud-provider-name: harvester, cloud-provider-config: inline}" }
}`))
		w.Apply().ExpectNoWarnings()
		sandbox.Eventually(t, "the migrator", func() bool { return strings.Contains(fmt.Sprint(specField(t, name, "rkeConfig")), "secret://") })
		w.ExpectEmptyPlan()
	})
}

func TestTheSameKubeconfigInItsWriteOnlyArgumentRestartsNothing(t *testing.T) {
	t.Parallel()
	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		l := newRancher(t)
		l.serve(w, l.Admin)
		name := l.name("same")
		w.Canary("kubeconfig")
		configure := func(version int) {
			w.Config(clusterNamed(clusterAddress, name, fmt.Sprintf(`
rke_config {
  machine_selector_config {
    config            = "cloud-provider-name: harvester"
    config_wo         = { cloud-provider-config = var.kubeconfig }
    config_wo_version = %d
  }
}`, version)))
		}
		configure(1)
		w.Apply().ExpectNoWarnings()
		restarts := l.Cluster(name).Activity().Restarts
		configure(2)
		expectSpecUntouched(t, name, func() { w.Apply().ExpectNoWarnings() })
		expectSame(t, "the restarts", l.Cluster(name).Activity().Restarts, restarts)

		w.Canary("kubeconfig")
		configure(3)
		w.ExpectPlan(updatesCluster).ExpectWarning("restart: " + name)
	})
}

func TestTheEphemeralHarvesterKubeconfigGoesStraightIntoACluster(t *testing.T) {
	t.Parallel()
	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		l := newRancher(t)
		l.addHarvester()
		l.serve(w, l.Admin)
		name := l.name("ephemeral")
		w.Config(fmt.Sprintf(`
ephemeral "farrier_harvester_cloud_provider_kubeconfig" "guest" {
  cloud_credential_id  = %q
  namespace            = %q
  service_account_name = %q
}`, l.credential, l.namespace, name) + clusterNamed(clusterAddress, name, `
rke_config {
  machine_selector_config {
    config    = "cloud-provider-name: harvester"
    config_wo = { cloud-provider-config = ephemeral.farrier_harvester_cloud_provider_kubeconfig.guest.kubeconfig }
  }
}`))
		w.Apply()
		token := kube.SecretData(server.Get(t, "v1", "Secret", l.namespace, name+"-token"))["token"]
		w.Forbid(token)
		plan, err := l.NodePlan(t.Context(), name)
		if err != nil || !strings.Contains(plan.CloudProviderConfig, token) {
			t.Errorf("the nodes do not get the account's token: %v", err)
		}
		w.ExpectEmptyPlan()
	})
}
