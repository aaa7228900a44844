package ranchercluster

import (
	"flag"
	"fmt"
	"log"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"terraform-provider-farrier/internal/base/document"
)

func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		log.Fatal(err)
	}
	m.Run()
}

// withRKE gives a cluster whose rkeConfig has these fields.
func withRKE(t *testing.T, fields string) map[string]any {
	t.Helper()
	return parse(t, "{spec: {rkeConfig: {"+fields+"}}}")
}

func parse(t *testing.T, text string) map[string]any {
	t.Helper()
	value, err := document.Decode(text)
	if err != nil {
		t.Fatal(err)
	}
	return value.(map[string]any)
}

const (
	podSecurityArg  = `"admission-control-config-file=/etc/rancher/rke2/config/rancher-psact.yaml"`
	podSecurityFile = `{fileSources: [{configMap: {name: ""}, secret: {name: a-admission-configuration-psact, items: [{key: admission-config-psact, hash: x}]}}]}`
	migrated        = `"secret://fleet-default:harvester-cloud-provider-config-x7k2p"`
)

func TestWhatRancherAddsOrSpellsOutIsNeitherWrittenNorDrift(t *testing.T) {
	for name, test := range map[string]struct{ configured, live string }{
		"pools in another order":    {`machinePools: [{name: a}, {name: b}]`, `machinePools: [{name: b}, {name: a}]`},
		"a pool's schema":           {`machinePools: [{name: a}]`, `machinePools: [{name: a, dynamicSchemaSpec: "{}"}]`},
		"zero values":               {`upgradeStrategy: {}`, `upgradeStrategy: {workerDrainOptions: {enabled: false, ignoreDaemonSets: null}}`},
		"an empty map that is gone": {`machinePools: [{name: a, labels: {}}], chartValues: {}`, `machinePools: [{name: a}], chartValues: null`},
		"the template's argument":   {`machineGlobalConfig: {kube-apiserver-arg: [v=2]}`, `machineGlobalConfig: {kube-apiserver-arg: [` + podSecurityArg + `, v=2]}`},
		"that argument taken out":   {`machineGlobalConfig: {kube-apiserver-arg: [` + podSecurityArg + `]}`, `machineGlobalConfig: {}`},
		"the template's file": {
			`machineSelectorFiles: [{fileSources: [{secret: {name: mine}}]}]`,
			`machineSelectorFiles: [{fileSources: [{secret: {name: mine}, configMap: {name: ""}}]}, ` + podSecurityFile + `]`,
		},
		"a migrated kubeconfig": {`machineSelectorConfig: [{config: {cloud-provider-config: inline}}]`, `machineSelectorConfig: [{config: {cloud-provider-config: ` + migrated + `}}]`},
		"a respelt manifest":    {`additionalManifest: "{a: 1}"`, `additionalManifest: "---\na: 1\n"`},
	} {
		t.Run(name, func(t *testing.T) {
			configured, live := withRKE(t, test.configured), withRKE(t, test.live)
			if diff := cmp.Diff(live, merge(live, configured, configured)); diff != "" {
				t.Errorf("an update changes the cluster:\n%s", diff)
			}
			if observed := observeFields(nil, configured, configured, live); !same(nil, configured, withoutSchemas(observed.(map[string]any))) {
				t.Errorf("a refresh reads %v", observed)
			}
		})
	}
}

func withoutSchemas(cluster map[string]any) map[string]any {
	for _, pool := range atPools.byKey(atPools.get(cluster)) {
		delete(pool.(map[string]any), "dynamicSchemaSpec")
	}
	return cluster
}

func TestAnUpdateChangesOnlyWhatIsOrWasConfigured(t *testing.T) {
	for name, test := range map[string]struct{ live, previous, desired, want string }{
		"a dropped pool goes, and another's stays": {
			`machinePools: [{name: theirs}, {name: a, quantity: 5}, {name: b, dynamicSchemaSpec: x}]`,
			`machinePools: [{name: a}, {name: b}]`, `machinePools: [{name: c}, {name: a}]`,
			`machinePools: [{name: theirs}, {name: a, quantity: 5}, {name: c}]`,
		},
		"a dropped block goes whole": {`etcd: {s3: {bucket: a, retention: 3}}`, `etcd: {s3: {bucket: a}}`, `etcd: {}`, `etcd: {}`},
		"another's chart value stays": {
			`chartValues: {app: {ours: 1, theirs: 2}, other: {ours: 1}}`, `chartValues: {app: {ours: 1}, other: {ours: 1}}`, ``, `chartValues: {app: {theirs: 2}}`,
		},
		"a null and an empty map are values": {``, ``, `chartValues: {app: {limits: null}, cni: {}}`, `chartValues: {app: {limits: null}, cni: {}}`},
		"a mirror without endpoints is one":  {``, ``, `registries: {mirrors: {"*": {}}}`, `registries: {mirrors: {"*": {}}}`},
		"a value that is not shown stays": {
			`machineGlobalConfig: {token: secret}`, `machineGlobalConfig: {token: (not shown)}`, `machineGlobalConfig: {token: (not shown), cni: none}`,
			`machineGlobalConfig: {token: secret, cni: none}`,
		},
		"selector entries go by their selectors, in the configured order": {
			`machineSelectorConfig: [{config: {a: 1, theirs: 1}}, {machineLabelSelector: {matchLabels: {x: ""}}, config: {b: 1}}]`,
			`machineSelectorConfig: [{config: {a: 1}}, {machineLabelSelector: {matchLabels: {x: ""}}, config: {b: 1}}]`,
			`machineSelectorConfig: [{machineLabelSelector: {matchLabels: {x: ""}}, config: {b: 2}}, {config: {a: 1}}]`,
			`machineSelectorConfig: [{machineLabelSelector: {matchLabels: {x: ""}}, config: {b: 2}}, {config: {a: 1, theirs: 1}}]`,
		},
	} {
		t.Run(name, func(t *testing.T) {
			got := merge(withRKE(t, test.live), withRKE(t, test.previous), withRKE(t, test.desired))
			if diff := cmp.Diff(withRKE(t, test.want), got); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestAnAnnotationThatRancherConsumesIsWrittenOnce(t *testing.T) {
	live := parse(t, `{metadata: {annotations: {other: a}}}`)
	configured := parse(t, `{metadata: {annotations: {provisioning.cattle.io/enable-scheduling-customization: "true"}}}`)
	if cmp.Equal(merge(live, nil, configured), live) {
		t.Error("it is not written at first")
	}
	if !cmp.Equal(merge(live, configured, configured), live) {
		t.Error("it is written again")
	}
}

// clusters draws clusters whose every value that may be secret starts with the word.
func clusters(word string) *rapid.Generator[map[string]any] {
	keys, secret := rapid.SampledFrom([]string{"a", "b", "c"}), rapid.SampledFrom([]any{word + "1", word + "2"})
	leaf := rapid.OneOf(secret, rapid.Just[any](nil), rapid.Bool().AsAny(), rapid.SliceOfN(secret, 0, 2).AsAny())
	values := rapid.MapOfN(keys, rapid.OneOf(leaf, rapid.MapOfN(keys, leaf, 0, 3).AsAny()), 0, 3)
	return rapid.Custom(func(t *rapid.T) map[string]any {
		var variables, selectors []any
		for _, name := range rapid.SliceOfDistinct(keys, rapid.ID).Draw(t, "variables") {
			variables = append(variables, map[string]any{"name": name, "value": secret.Draw(t, "value")})
		}
		for _, label := range rapid.SliceOfN(keys, 0, 3).Draw(t, "selectors") {
			selector := map[string]any{"matchLabels": map[string]any{label: "yes"}}
			selectors = append(selectors, map[string]any{"machineLabelSelector": selector, "config": values.Draw(t, "config")})
		}
		rke := map[string]any{"chartValues": values.Draw(t, "charts"), "machineSelectorConfig": selectors, "additionalManifest": secret.Draw(t, "manifest")}
		return map[string]any{"spec": map[string]any{"agentEnvVars": variables, "rkeConfig": rke}}
	})
}

func TestAfterAnUpdateThereIsNoDriftAndNothingToWrite(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		live, previous, desired := clusters("theirs").Draw(t, "live"), clusters("ours").Draw(t, "previous"), clusters("ours").Draw(t, "desired")
		written := merge(live, previous, desired)
		if diff := cmp.Diff(written, merge(written, desired, desired)); diff != "" {
			t.Fatalf("a second update changes the cluster:\n%s", diff)
		}
		if observed := observeFields(nil, desired, desired, written); !same(nil, observed, desired) {
			t.Fatalf("a refresh reads %v", observed)
		}
	})
}

func TestNeitherARefreshNorAnImportReadsAValueThatMayBeSecret(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		live, configured := clusters("canary").Draw(t, "live"), clusters("ours").Draw(t, "configured")
		if read := fmt.Sprint(observeFields(nil, configured, configured, live), inherit(live)); strings.Contains(read, "canary") {
			t.Fatalf("read %s", read)
		}
	})
}

func TestImportedArgumentsThatAreAppliedAsTheyAreChangeNothing(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		live := merge(nil, nil, clusters("canary").Draw(t, "live"))
		imported := plainManifest(inherit(live), nil)
		if diff := cmp.Diff(live["spec"], merge(live, imported, imported)["spec"]); diff != "" {
			t.Fatal(diff)
		}
	})
}
