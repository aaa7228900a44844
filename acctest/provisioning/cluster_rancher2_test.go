package provisioning_test

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	tfjson "github.com/hashicorp/terraform-json"

	"terraform-provider-farrier/acctest/driver"
	"terraform-provider-farrier/acctest/harness"
	"terraform-provider-farrier/acctest/sandbox"
	"terraform-provider-farrier/acctest/tools"
	"terraform-provider-farrier/internal/client/kube"
)

const (
	rancher2Address = "rancher2_cluster_v2.this"
	movedCluster    = "moved {\nfrom = " + rancher2Address + "\nto = " + clusterAddress + "\n}\n"
)

func TestFarrierTakesTheArgumentsOfRancher2sCluster(t *testing.T) {
	t.Parallel()
	exceptions := map[string]string{
		"kube_config":                "it is a secret, which an ephemeral resource gives",
		"cluster_registration_token": "it is a secret, which an ephemeral resource gives",
		"id":                         "the older SDK lists it as an argument, but refuses a configuration that sets it",
	}
	w := harness.New(t, tools.Terraform)
	w.Config("provider \"farrier\" {}\nprovider \"rancher2\" {}\n")
	var all tfjson.ProviderSchemas
	must(t, json.Unmarshal([]byte(w.Run("providers", "schema", "-json").Stdout), &all))
	outline := func(provider, name string) driver.Outline {
		return driver.OutlineOf(&tfjson.ProviderSchema{
			ConfigSchema: &tfjson.Schema{Block: &tfjson.SchemaBlock{}}, ResourceSchemas: map[string]*tfjson.Schema{"_it": all.Schemas[provider].ResourceSchemas[name]},
		})
	}
	rancher2 := slices.DeleteFunc(slices.Collect(maps.Keys(all.Schemas)), func(source string) bool { return source == driver.Source })[0]
	ours, theirs := outline(driver.Source, "farrier_rancher_cluster_v2"), outline(rancher2, "rancher2_cluster_v2")

	arguments, taken, used := 0, 0, map[string]bool{}
	for _, path := range slices.Sorted(maps.Keys(theirs)) {
		got, found := ours[path]
		problem := got.Refuses(theirs[path])
		if !found {
			problem = "is missing"
		}
		if theirs[path].Argument {
			arguments++
		}
		top, _, _ := strings.Cut(strings.TrimPrefix(path, "resource it."), ".")
		switch {
		case problem != "" && exceptions[top] == "":
			t.Errorf("%s %s", path, problem)
		case problem != "":
			used[top] = true
		case theirs[path].Argument:
			taken++
		}
	}
	expectSame(t, "the exceptions that are needed", slices.Sorted(maps.Keys(used)), slices.Sorted(maps.Keys(exceptions)))
	expectSame(t, "the newly required arguments", ours.NewlyRequired(theirs), []string(nil))
	t.Logf("Farrier takes %d of %d arguments", taken, arguments)
	if taken*100 < arguments*98 {
		t.Error("that is less than 98%")
	}
}

// richCluster gives arguments that both providers take. It sets nearly all of them, and leaves some to their defaults.
func richCluster(t *testing.T, name, morePools string) string {
	text, err := os.ReadFile("testdata/cluster.hcl")
	must(t, err)
	return strings.NewReplacer("CONFIG", name, "# MORE POOLS", morePools).Replace(string(text))
}

// withoutZeros leaves out what Go's encoding of Rancher's types spells out. Where a zero counts, the fixture has none.
func withoutZeros(value any) any {
	switch value := value.(type) {
	case map[string]any:
		fields := map[string]any{}
		for key, child := range value {
			if child = withoutZeros(child); child != nil {
				fields[key] = child
			}
		}
		if len(fields) > 0 {
			return fields
		}
	case []any:
		entries := make([]any, len(value))
		for i, entry := range value {
			entries[i] = withoutZeros(entry)
		}
		return entries
	default:
		if !slices.Contains([]any{"", false, int64(0)}, value) {
			return value
		}
	}
	return nil
}

// serveRancher2 is serve without the leak check for Rancher's tokens, which rancher2 stores.
func serveRancher2(l *rancherLab, w *harness.Workspace) {
	w.Setenv("RANCHER_URL", l.URL)
	w.Setenv("RANCHER_CA_CERTS", l.CACert)
	w.Setenv("RANCHER_TOKEN_KEY", l.Admin.Token)
}

// expectNotInState looks in the latest state alone, since its backup is older.
func expectNotInState(t *testing.T, w *harness.Workspace, secrets ...string) {
	t.Helper()
	for address, instance := range w.State().Resources {
		for _, secret := range secrets {
			if strings.Contains(fmt.Sprint(instance.Attributes, string(instance.Private)), secret) {
				t.Errorf("the state of %s has the secret %s", address, secret)
			}
		}
	}
}

func TestTheSameArgumentsMakeTheSameClusterThroughBothProviders(t *testing.T) {
	t.Parallel()
	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		l := newRancher(t)
		serveRancher2(l, w)
		theirs, ours := l.name("theirs"), l.name("ours")
		addPoolConfig(t, theirs)
		addPoolConfig(t, ours)
		w.Config(clusterNamed(rancher2Address, theirs, richCluster(t, theirs, "")) + clusterNamed(clusterAddress, ours, richCluster(t, ours, "")))
		w.Apply()

		content := func(name string) (object any) {
			live := liveCluster(t, name)
			text, err := json.Marshal(withoutZeros([]any{live.Object["spec"], live.GetLabels()["team"], live.GetAnnotations()["note"]}))
			must(t, err)
			must(t, json.Unmarshal([]byte(strings.ReplaceAll(string(text), name, "NAME")), &object))
			return object
		}
		expectSame(t, "Farrier's cluster", content(ours), content(theirs))
		for _, path := range [][]string{{"enableNetworkPolicy"}, {"rkeConfig", "upgradeStrategy", "workerDrainOptions", "ignoreDaemonSets"}} {
			expectSame(t, "a zero that counts", []any{specField(t, ours, path...), specField(t, theirs, path...)}, []any{false, false})
		}
		w.ExpectEmptyPlan("-target=" + clusterAddress)
	})
}

func TestAMoveFromRancher2WritesNothingAndAPoolThatIsDroppedLaterGoes(t *testing.T) {
	t.Parallel()
	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		l := newRancher(t)
		serveRancher2(l, w)
		name := l.name("moved")
		addPoolConfig(t, name)
		arguments := richCluster(t, name, poolNamed(name, "dropped", "worker_role = true"))
		w.Config(clusterNamed(rancher2Address, name, arguments))
		w.Apply()
		token := regexp.MustCompile(`token: "?([\w-]+):(\w+)`).FindStringSubmatch(w.Attr(rancher2Address, "kube_config").(string))

		w.Config(clusterNamed(clusterAddress, name, arguments) + movedCluster)
		writes := w.Requests(server, func() {
			expectSpecUntouched(t, name, func() {
				moved := w.Apply().ExpectWarning("Old tokens are still valid", "DELETE /v3/tokens/"+token[1])
				if len(moved.Warnings()) > 1 || moved.Says(token[2]) {
					t.Errorf("the move has other warnings, or shows the token:\n%s", moved.Text())
				}
			})
		}).Writes()
		expectSame(t, "the writes of the move", len(writes), 0)
		expectNotInState(t, w, token[2], l.Cluster(name).RegistrationToken)
		w.ExpectEmptyPlan()

		w.Config(clusterNamed(clusterAddress, name, richCluster(t, name, "")))
		w.Apply()
		expectSame(t, "the pools", quantities(t, name), map[string]any{"servers": int64(3), "workers": int64(1)})
		w.Destroy()
	})
}

// inlineSecrets is a cluster as rancher2 and Rancher's migrator have left it, with SECRET in each place that takes one.
const inlineSecrets = `
apiVersion: provisioning.cattle.io/v1
kind: Cluster
metadata: {namespace: fleet-default, name: NAME}
spec:
  kubernetesVersion: v1.34.3+rke2r1
  agentEnvVars: [{name: HTTPS_PROXY, value: SECRET}]
  rkeConfig:
    machineGlobalConfig: {cni: calico, token: SECRET}
    chartValues: {app: {password: SECRET}}
    additionalManifest: "name: SECRET"
    machineSelectorConfig:
      - config: {cloud-provider-name: harvester, cloud-provider-config: "secret://fleet-default:harvester-cloud-provider-config-NAME"}`

// inlineSecretsHidden is the same cluster for Farrier.
const inlineSecretsHidden = `
wait_for_ready = false
agent_env_vars {
  name     = "HTTPS_PROXY"
  value_wo = var.secret
}
rke_config {
  machine_global_config    = "cni: calico"
  machine_global_config_wo = "token: ${var.secret}"
  chart_values_wo          = "app: {password: ${var.secret}}"
  additional_manifest_wo   = "name: ${var.secret}"
  machine_selector_config {
    config    = "cloud-provider-name: harvester"
    config_wo = { cloud-provider-config = var.secret }
  }
}`

func addClusterWithInlineSecrets(t *testing.T, name, secret string) {
	cluster := server.Apply(t, strings.NewReplacer("NAME", name, "SECRET", secret).Replace(inlineSecrets))
	server.Apply(t, fmt.Sprintf(`
apiVersion: v1
kind: Secret
metadata:
  namespace: fleet-default
  name: harvester-cloud-provider-config-%[1]s
  annotations: {v2prov-secret-authorized-for-cluster: %[1]s}
  ownerReferences: [{apiVersion: provisioning.cattle.io/v1, kind: Cluster, name: %[1]s, uid: %[2]s}]
data: {credential: %[3]s}`, name, cluster.GetUID(), base64.StdEncoding.EncodeToString([]byte(secret))))
	awaitReady(t, name)
}

func TestAMoveOfAVersion0StateWithSecretsStoresNoneAndChangesNoSpec(t *testing.T) {
	t.Parallel()
	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		l := newRancher(t)
		serveRancher2(l, w)
		name, secret := l.name("old"), sandbox.Name("secret")
		addClusterWithInlineSecrets(t, name, secret)
		w.Var("secret", secret)
		w.Config(clusterNamed(clusterAddress, name, inlineSecretsHidden) + movedCluster + "provider \"rancher2\" {}")
		registry := map[tools.Tool]string{tools.Terraform: "registry.terraform.io", tools.Tofu: "registry.opentofu.org"}[w.CLI]
		w.WriteFile(driver.StateFile, strings.NewReplacer("NAME", name, "SECRET", secret, "REGISTRY", registry).Replace(`{
  "version": 4, "terraform_version": "1.5.0", "serial": 1, "lineage": "old",
  "resources": [{
    "mode": "managed", "type": "rancher2_cluster_v2", "name": "this", "provider": "provider[\"REGISTRY/rancher/rancher2\"]",
    "instances": [{"schema_version": 0, "attributes": {
      "id": "fleet-default/NAME", "name": "NAME", "fleet_namespace": "fleet-default", "kubernetes_version": "v1.34.3+rke2r1",
      "agent_env_vars": [{"name": "HTTPS_PROXY", "value": "SECRET"}],
      "rke_config": [{
        "machine_global_config": "cni: calico\ntoken: SECRET\n", "chart_values": "app:\n  password: SECRET\n", "additional_manifest": "name: SECRET",
        "machine_selector_config": [{"machine_label_selector": [], "config": {"cloud-provider-name": "harvester", "cloud-provider-config": "SECRET"}}]
      }]
    }}]
  }]
}`))
		expectSpecUntouched(t, name, func() {
			if moved := w.Apply().ExpectChanges(updatesCluster).ExpectNoWarnings(); moved.Says(secret) {
				t.Errorf("the plan shows the secret:\n%s", moved.Text())
			}
		})
		expectNotInState(t, w, secret)
		w.ExpectEmptyPlan()
	})
}

func TestAnImportOfAClusterWithSecretsStoresNoneAndChangesNoSpec(t *testing.T) {
	t.Parallel()
	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		l := newRancher(t)
		l.serve(w, l.Admin)
		name, secret := l.name("imported"), w.Canary("secret")
		addClusterWithInlineSecrets(t, name, secret)
		w.Config(clusterNamed(clusterAddress, name, inlineSecretsHidden) + fmt.Sprintf("import {\nto = %s\nid = \"fleet-default/%s\"\n}", clusterAddress, name))
		expectSpecUntouched(t, name, func() { w.Apply().ExpectNoWarnings() })
		w.ExpectEmptyPlan()

		// The migrator's Secret is the resource's from here on.
		rotated := w.Canary("secret")
		w.Apply()
		expectSame(t, "the Secret", kube.SecretData(server.Get(t, "v1", "Secret", "fleet-default", "harvester-cloud-provider-config-"+name))["credential"], rotated)
	})
}

func TestTheConfigurationThatAnImportGeneratesKeepsTheSecretsThatItLacks(t *testing.T) {
	t.Parallel()
	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		l := newRancher(t)
		l.serve(w, l.Admin)
		name, secret := l.name("generated"), w.Canary("secret")
		addClusterWithInlineSecrets(t, name, secret)
		w.Config(fmt.Sprintf("provider \"farrier\" {}\nimport {\nto = %s\nid = \"fleet-default/%s\"\n}", clusterAddress, name))
		w.Plan("-generate-config-out=generated.tf")
		generated, err := os.ReadFile(filepath.Join(w.Dir, "generated.tf"))
		must(t, err)
		if strings.Contains(string(generated), secret) {
			t.Errorf("the configuration has the secret:\n%s", generated)
		}
		expectSpecUntouched(t, name, func() { w.Apply() })
		w.Try("plan", "-replace="+clusterAddress).ExpectError(`holds "(not shown)" in place of a value`)
	})
}
