package provisioning

import (
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"terraform-provider-farrier/internal/base/document"
	"terraform-provider-farrier/internal/typed/schema"
)

// clusterWith decodes a cluster from the inside of its rkeConfig. A "?" stands for an unknown value.
func clusterWith(t *testing.T, rkeConfig string) map[string]any {
	t.Helper()
	decoded, err := document.Decode(`{apiVersion: provisioning.cattle.io/v1, kind: Cluster, metadata: {namespace: fleet-default, name: prod},
 status: {ready: true}, spec: {kubernetesVersion: v1.34.3+rke2r1, rkeConfig: {` + rkeConfig + `}}}`)
	if err != nil {
		t.Fatal(err)
	}
	return withUnknowns(decoded).(map[string]any)
}

func withUnknowns(value any) any {
	switch value := value.(type) {
	case map[string]any:
		for key, item := range value {
			value[key] = withUnknowns(item)
		}
	case []any:
		for i, item := range value {
			value[i] = withUnknowns(item)
		}
	case string:
		if value == "?" {
			return schema.Unknown
		}
	}
	return value
}

func update(t *testing.T, previous, live, planned string) Change {
	t.Helper()
	return Change{Previous: clusterWith(t, previous), Live: &unstructured.Unstructured{Object: clusterWith(t, live)}, Planned: clusterWith(t, planned)}
}

// expectText wants nothing at all for an empty phrase.
func expectText(t *testing.T, input, got, phrase string) {
	t.Helper()
	if !strings.Contains(got, phrase) || phrase == "" && got != "" {
		t.Errorf("%s gave %q, want %q", input, got, phrase)
	}
}

func errorText(err error) string {
	if err == nil {
		return ""
	}
	return err.Error()
}

func pools(entries ...string) string {
	return "machinePools: [{" + strings.Join(entries, "}, {") + "}]"
}

const configRef = ", machineConfigRef: {kind: HarvesterConfig, name: nodes}"

func TestAPoolThatOnlyTheControllerWouldRefuseIsInvalid(t *testing.T) {
	for rkeConfig, want := range map[string]string{
		pools("name: a, workerRole: true" + configRef):             "",
		pools(`name: "?", workerRole: "?", machineConfigRef: "?"`): "",
		`machinePools: "?"`:                             "",
		pools("name: a, workerRole: false" + configRef): "has no role",
		pools("name: a, workerRole: true, machineConfigRef: {kind: HarvesterConfig}"):                  "needs a machine_config",
		pools("name: Pool_1, workerRole: true" + configRef):                                            "lower-case",
		pools("name: a, workerRole: true"+configRef, "name: a, etcdRole: true"+configRef):              `two machine pools are named "a"`,
		pools("name: a, workerRole: true, autoscalingMinSize: 1" + configRef):                          "or neither",
		pools(`name: a, workerRole: true, autoscalingMinSize: 0, autoscalingMaxSize: "?"` + configRef): "",
		pools("name: a, workerRole: true, autoscalingMinSize: 3, autoscalingMaxSize: 2" + configRef):   "above",
		pools("name: a, etcdRole: true, autoscalingMinSize: 0, autoscalingMaxSize: 2" + configRef):     "at least 1",
	} {
		expectText(t, rkeConfig, errorText(Validate(clusterWith(t, rkeConfig))), want)
	}
}

func TestAVersionMustNameADistribution(t *testing.T) {
	for version, isValid := range map[any]bool{"v1.34.3+rke2r1": true, "v1.33.1-rc2+k3s1": true, schema.Unknown: true, "": false, "v1.34.3": false, nil: false} {
		if err := checkVersion(version); isValid != (err == nil) {
			t.Errorf("%v gave %v", version, err)
		}
	}
}

func TestTheWebhooksRulesAreCheckedWithoutADryRun(t *testing.T) {
	for name, isValid := range map[string]bool{"ab": true, "c-abcdef": true, "a": false, "local": false, "c-abc12": false, "Prod": false, "a.b": false} {
		if err := checkClusterName(name); isValid != (err == nil) {
			t.Errorf("the name %s gave %v", name, err)
		}
	}
	for directories, want := range map[string]string{
		"{k8sDistro: /a, provisioning: /b}": "", "{k8sDistro: a}": "absolute", "{k8sDistro: /a/}": "clean", "{k8sDistro: /$a}": "shell",
		"{k8sDistro: /a, systemAgent: /a/b}": "inside",
	} {
		expectText(t, directories, errorText(Change{Planned: clusterWith(t, "dataDirectories: "+directories)}.checkWebhookRules()), want)
	}
	expectText(t, "a new directory", errorText(update(t, "", "", "dataDirectories: {k8sDistro: /a}").checkWebhookRules()), "cannot change")
}

func TestAPoolCannotChangeItsDriver(t *testing.T) {
	live := pools(`name: a, dynamicSchemaSpec: '{"resourceFields": {"cpuCount": {}}}'` + configRef)
	change := update(t, live, live, pools("name: a, machineConfigRef: {kind: VmwarevsphereConfig, name: nodes}"))
	expectText(t, "another driver", errorText(change.checkDrivers()), "give the pool a new name")
}

func TestAPlanWarnsOfARestartOnlyForWhatIsInTheRestartStamp(t *testing.T) {
	file := func(item string) string {
		return "machineSelectorFiles: [{fileSources: [{secret: {name: s, items: [{path: /p, " + item + "}]}}]}]"
	}
	for _, c := range []struct{ before, after, want string }{
		{"", "machineGlobalConfig: {cni: cilium}", "Nodes will restart"},
		{"", "machineGlobalConfig: {selinux: false}", "selinux"},
		{"", `machineGlobalConfig: {cni: "?"}`, "Nodes may restart"},
		{"", `machineSelectorConfig: "?"`, "Nodes may restart"},
		{"", `machineGlobalConfig: {a: "", b: [], c: 1}`, ""},
		{"machineGlobalConfig: {cni: cilium}", "machineSelectorConfig: [{config: {cni: cilium}}]", ""},
		{"machineGlobalConfig: {cni: cilium}", "machineSelectorConfig: [{machineLabelSelector: {matchLabels: {a: b}}, config: {cni: cilium}}]", "cni"},
		{"", "chartValues: {a: {b: c}}, additionalManifest: x, upgradeStrategy: {workerConcurrency: '2'}", ""},
		{"", "etcd: {disableSnapshots: false}, registries: {}", ""},
		{"", "etcd: {snapshotRetention: 3}", "etcd nodes will"},
		{"", "registries: {mirrors: {docker.io: {endpoint: [x]}}}", "registries"},
		{"", file("key: k"), "machine_selector_files"},
		{"", file("key: k, dynamic: true"), ""},
		{file("key: k"), file("key: k, permissions: '0600'"), ""},
		{pools("name: a"), pools("name: a, labels: {x: ''}"), `pool "a" will, for a change of machine_labels`},
		{pools("name: a, taints: [{key: x}, {key: z}]"), pools("name: a, etcdRole: false, taints: [{key: z}, {key: x}]"), ""},
		{pools("name: a"), pools("name: a, workerRole: true"), "worker_role"},
	} {
		var got string
		update(t, c.before, c.before, c.after).warnOfRestarts(func(summary, detail string) { got += summary + detail })
		expectText(t, c.after, got, c.want)
	}
}

func TestWhatTheClusterHasAlreadyOrOthersHaveSetRestartsNothing(t *testing.T) {
	change := update(t, "", "machineGlobalConfig: {cni: cilium, theirs: x}", "machineGlobalConfig: {cni: cilium}")
	change.warnOfRestarts(func(summary, detail string) { t.Error(summary, detail) })
}

func TestAPlanNamesThePoolsThatLoseMachines(t *testing.T) {
	before := pools("name: a, quantity: 3, etcdRole: true"+configRef, "name: b, quantity: 2")
	for after, want := range map[string]string{
		pools("name: b, quantity: 5", "name: a, etcdRole: true"+configRef):                   "",
		pools("name: a, quantity: 1"+configRef, "name: b, quantity: 2"):                      `the oldest 2 of the 3 in pool "a"`,
		pools("name: a, quantity: 3"+configRef, "name: c, quantity: 2"):                      `all 2 of pool "b"`,
		pools("name: z, quantity: 3"+configRef, "name: b, quantity: 2"):                      "No etcd pool is kept",
		pools("name: a, quantity: 3"+configRef, `name: b, quantity: "?"`):                    "Machines may be removed",
		pools(`name: a, quantity: 3, machineConfigRef: {name: "?"}`, "name: b, quantity: 2"): "Machines may be replaced",
		`machinePools: "?"`: "Machines may be removed",
	} {
		var got string
		update(t, before, before, after).warnOfMachines(t.Context(), nil, func(summary, detail string) { got += summary + detail })
		expectText(t, after, got, want)
	}
}

func TestAnOperationStartsOnlyForANewRequest(t *testing.T) {
	request := func(fields string) string {
		if fields == "" {
			return ""
		}
		return "etcdSnapshotRestore: {" + fields + "}"
	}
	const first, second, third = "name: a, generation: 1", "name: a, generation: 2", "name: a, generation: 3"
	for _, c := range []struct {
		previous, live, planned string
		imported                bool
		want                    decision
	}{
		{"", "", first, false, start},
		{first, first, second, false, start},
		{first, first, "name: b, generation: 1", false, start},
		{first, third, first, false, unchanged},
		{first, "", first, false, unchanged},
		{first, first, first + ", restoreRKEConfig: all", false, unchanged},
		{first, second, second, false, follow},
		{first, third, second, false, overtaken},
		{second, second, first, false, notNewer},
		{first, first, `name: a, generation: "?"`, false, undecided},
		{"", "", first, true, leftOver},
		{third, third, first, true, leftOver},
		{first, first, "name: b, generation: 1", true, leftOver},
		{first, first, second, true, start},
	} {
		change := update(t, request(c.previous), request(c.live), request(c.planned))
		change.Imported = c.imported
		if got := change.decide(restore); got != c.want {
			t.Errorf("%+v gave the decision %d", c, got)
		}
	}
	if got := (Change{Planned: clusterWith(t, request(first))}).decide(restore); got != leftOver {
		t.Errorf("a create gave the decision %d", got)
	}
}

func TestAPoolIsUpToDateOnlyWhenEveryCountSaysSo(t *testing.T) {
	lagging := map[string]any{"upToDateReplicas": int64(3), "deprecated": map[string]any{"v1beta1": map[string]any{"updatedReplicas": int64(1)}}}
	if got := upToDate(lagging); got != 1 {
		t.Errorf("got %d, want 1", got)
	}
}
