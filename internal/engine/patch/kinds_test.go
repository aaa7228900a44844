package patch_test

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	"terraform-provider-farrier/acctest/sandbox"
	"terraform-provider-farrier/internal/client/kube"
	"terraform-provider-farrier/internal/engine/patch"
)

func TestAKindThatArrivesLateIsWaitedForAndMergesAsItsCRDSays(t *testing.T) {
	group := sandbox.Name("g") + ".example.com"
	spec := patch.Spec{
		Target: patch.Target{APIVersion: group + "/v1", Kind: "Widget", Name: "late"},
		Patch:  parse(`{spec: {ports: [{port: 2, note: ours}], tags: [b], plain: [b], values: {replicas: 2}}}`),
	}
	if plan := must(engine.Plan(t.Context(), connect(), patch.State{}, spec, false)); !plan.Update {
		t.Error("nothing is planned")
	}
	var result patch.ApplyResult
	done := make(chan error)
	go func() {
		var err error
		result, err = engine.Apply(t.Context(), connect(), patch.State{}, spec)
		done <- err
	}()
	cluster.Apply(t, `
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: widgets.`+group+`}
spec:
  group: `+group+`
  scope: Namespaced
  names: {plural: widgets, kind: Widget}
  versions:
  - {name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, properties: {spec: {type: object, properties: {
      values: {type: string},
      plain: {type: array, items: {type: string}},
      tags: {type: array, items: {type: string}, x-kubernetes-list-type: set},
      ports: {type: array, x-kubernetes-list-type: map, x-kubernetes-list-map-keys: [port, protocol], items: {type: object, required: [port],
        properties: {port: {type: integer}, protocol: {type: string, default: TCP}, note: {type: string}}}}}}}}}}
---
{apiVersion: `+group+`/v1, kind: Widget, metadata: {name: late, namespace: default}, spec: {ports: [{port: 1}, {port: 2}], tags: [a], plain: [a]}}`)
	if err := <-done; err != nil {
		t.Fatal(err)
	}
	g := target{t: t, ref: kube.Ref{APIVersion: group + "/v1", Kind: "Widget", Namespace: "default", Name: "late"}}
	g.expect(`{ports: [{port: 1, protocol: TCP}, {port: 2, protocol: TCP, note: ours}], tags: [a, b], plain: [b], values: "replicas: 2\n"}`, "spec")
	expectDrift(t, result.State, spec)
	revert(t, result.State)
	g.expect(`{ports: [{port: 1, protocol: TCP}, {port: 2, protocol: TCP}], tags: [a], plain: [a]}`, "spec")
}

func TestAMissingTargetIsNeverCreated(t *testing.T) {
	g := newTarget(t, configMap)
	cluster.Delete(t, "v1", "ConfigMap", "default", g.ref.Name)
	spec := g.spec(`{data: {mode: fast}}`)
	ctx, cancel := context.WithTimeout(t.Context(), 300*time.Millisecond)
	defer cancel()
	if _, err := engine.Apply(ctx, connect(), patch.State{}, spec); err == nil || g.get() != nil {
		t.Errorf("error %v, object %v", err, g.get())
	}

	spec.WhenMissing = patch.Skip
	state := create(t, spec)
	expectDrift(t, state, spec)
	if err := g.ownerApplies(); err != nil {
		t.Fatal(err)
	}
	expectDrift(t, state, spec, "data.mode")
}

func TestSubresourcesArePatchedAndUndone(t *testing.T) {
	g := newTarget(t, deployment)
	scale, status := g.spec(`{spec: {replicas: 0}}`), g.spec(`{status: {conditions: [{type: Checked, status: "True"}]}}`)
	_, err := engine.Apply(t.Context(), connect(), patch.State{}, status)
	expectError(t, err, `subresource = "status"`)

	scale.Subresource, status.Subresource = "scale", "status"
	before, scaled, reported := g.snapshot(), create(t, scale), create(t, status)
	g.expect(`0`, "spec", "replicas")
	if conditions, _ := sandbox.Field(g.get(), "status", "conditions").([]any); len(conditions) != 1 {
		t.Errorf("conditions = %v", conditions)
	}
	expectDrift(t, scaled, scale)
	expectDrift(t, reported, status)
	revert(t, scaled)
	revert(t, reported)
	g.expectAsBefore(before)
}

func TestAPatchGoesIntoADocumentInAString(t *testing.T) {
	const roles = "# managed by eksctl\n- rolearn: node   # the nodes\n  groups:\n    - system:nodes\n\n# ops\n- {rolearn: ops, username: 'ops'}\n"
	g := newTarget(t, `{apiVersion: v1, kind: ConfigMap, metadata: {}, data: {settings: '{"b": 1, "a": [1]}', Corefile: "forward . 1.1.1.1"}}`)
	g.edit(`{data: {mapRoles: "` + strings.ReplaceAll(roles, "\n", `\n`) + `"}}`)
	spec := g.spec(`{data: {mapRoles: [{rolearn: ours, groups: [admins]}], mapUsers: [{userarn: u}], settings: {b: 2}}}`)
	spec.MergeLists = map[string][]string{"mapRoles": {"rolearn"}, "mapUsers": {"userarn"}}
	before, state := g.snapshot(), create(t, spec)
	text := func(key string) any { return sandbox.Field(g.get(), "data", key) }
	if want := roles + "- groups:\n    - admins\n  rolearn: ours\n"; text("mapRoles") != want || text("settings") != `{"b": 2, "a": [1]}` || text("mapUsers") != "- userarn: u\n" {
		t.Errorf("data = %q", sandbox.Field(g.get(), "data"))
	}
	revert(t, state)
	g.expectAsBefore(before)

	state = create(t, spec)
	g.edit(`{data: {mapRoles: "` + strings.ReplaceAll(text("mapRoles").(string)+"# later\n- rolearn: later\n", "\n", `\n`) + `"}}`)
	expectDrift(t, state, spec)
	revert(t, state)
	if want := roles + "# later\n- rolearn: later\n"; text("mapRoles") != want {
		t.Errorf("mapRoles = %q, want %q", text("mapRoles"), want)
	}

	_, err := engine.Apply(t.Context(), connect(), patch.State{}, g.spec(`{data: {Corefile: {a: b}}}`))
	expectError(t, err, "data.Corefile", "give the whole text")
}

func TestALargeOriginalGoesInTheCompanion(t *testing.T) {
	g := newTarget(t, `{apiVersion: v1, kind: ConfigMap, metadata: {}, data: {big: `+strings.Repeat("x", 300<<10)+`}}`)
	spec, before := g.spec(`{data: {big: small}}`), g.snapshot()
	state := create(t, spec)
	if g.companion() == nil {
		t.Error("there is no companion")
	}
	expectDrift(t, state, spec)
	revert(t, state)
	g.expectAsBefore(before)
}

func TestAMisspeltOrMistypedFieldFailsThePlanOfAReadOnlyUserToo(t *testing.T) {
	g := newTarget(t, deployment)
	reader := cluster.User(t, sandbox.Rule{Namespace: "default", Group: "apps", Resources: []string{"deployments"}, Verbs: []string{"get"}})
	for _, token := range []string{cluster.Token, reader.Token} {
		client, mark := must(kube.New("lab", cluster.ConfigFor(token))), cluster.Mark(t)
		for content, want := range map[string][]string{
			inApp(`imagePulPolicy: Never`):              {"unknown field", "imagePulPolicy"},
			inPod(`{nodeSelecter: {a: null}}`):          {"unknown field", "nodeSelecter"},
			inApp(`env: [{name: PORT, value: 80}]`):     {"env[name=PORT].value must be a string", "tostring()"},
			inApp(`ports: [{containerPort: "80"}]`):     {"containerPort must be a whole number", "tomap()"},
			inPod(`{containers: {name: app}}`):          {"spec.containers must be a list, and the patch has a map"},
			`{metadata: {annotations: {scrape: true}}}`: {"metadata.annotations.scrape must be a string, and the patch has a bool"},
		} {
			_, err := engine.Plan(t.Context(), client, patch.State{}, g.spec(content), false)
			expectError(t, err, want...)
		}
		must(engine.Plan(t.Context(), client, patch.State{}, g.spec(inApp(`workingDir: null, resources: {limits: {cpu: 0.5}}, livenessProbe: {tcpSocket: {port: 80}}`)), false))
		if plan := must(engine.Plan(t.Context(), client, patch.State{}, g.spec(inApp(`args: [only]`)), false)); len(plan.Warnings) != 1 {
			t.Errorf("warnings = %v", plan.Warnings)
		}
		if writes := cluster.Since(t, mark).By(kube.UserAgent).Writes(); len(writes) > 0 {
			t.Errorf("a plan wrote: %v", writes)
		}
	}
}

func TestWhatCannotBeKeptOrUndoneIsRefused(t *testing.T) {
	g := newTarget(t, deployment)
	for content, want := range map[string]string{
		`{metadata: {name: other}}`:                                   "cannot change metadata.name",
		`{metadata: null}`:                                            "all of its metadata",
		`{metadata: {annotations: {farrier.io/record: x}}}`:           "Farrier's own record",
		inPod(`{containers: [{image: x}]}`):                           "has no name",
		inPod(`{tolerations: [{key: a, $patch: delete}]}`):            "merge_lists",
		inApp(`env: [{name: A, value: a}, {name: A, value: b}]`):      "the same name",
		`[{op: remove, path: /spec/template/spec/tolerations/9}]`:     "no position 9",
		`[{op: replace, path: /spec/paused, value: true}]`:            "nothing to replace",
		`[{op: test, path: /spec/replicas, value: 9}]`:                "another value",
		`[{op: add, path: "", value: {}}]`:                            "must start with a slash",
		`[{op: add, path: /spec/paused}]`:                             "needs a value",
		`[{op: move, from: /spec/template, path: /spec/template/in}]`: "into itself",
	} {
		_, err := engine.Apply(t.Context(), connect(), patch.State{}, g.spec(content))
		expectError(t, err, want)
	}
}

func TestAKindThatCanNeverComeIsNotWaitedFor(t *testing.T) {
	for _, c := range []struct{ apiVersion, kind, want string }{
		{"v1", "Deployment", "does not serve the kind Deployment of v1"},
		{"batch/v1beta1", "CronJob", "use batch/v1"},
		{"networking.k8s.io/v1", "ingress", "write Ingress"},
		{"v1", "configmaps", "write ConfigMap"},
		{"storagemigration.k8s.io/v1alpha1", "StorageVersionMigration", "does not serve the kind StorageVersionMigration"},
	} {
		for _, named := range []patch.Target{{Name: "a"}, {Selector: "a=b"}} {
			named.APIVersion, named.Kind = c.apiVersion, c.kind
			spec := patch.Spec{Target: named, Patch: parse(`{metadata: {labels: {c: d}}}`)}
			_, err := engine.Plan(t.Context(), connect(), patch.State{}, spec, false)
			expectError(t, err, c.want)
			_, err = engine.Apply(t.Context(), connect(), patch.State{}, spec)
			expectError(t, err, c.want)
		}
	}
}

func TestAPatchOutlivesTheVersionThatItWasMadeWith(t *testing.T) {
	group := sandbox.Name("g") + ".example.com"
	serve := func(old string) {
		const schema = `schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}`
		cluster.Apply(t, `{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: pools.`+group+`}, spec: {
  group: `+group+`, scope: Namespaced, names: {plural: pools, kind: Pool},
  versions: [{name: v1, served: true, storage: true, `+schema+`}, {name: v1beta1, served: `+old+`, storage: false, `+schema+`}]}}`)
	}
	serve("true")
	g := newTarget(t, `{apiVersion: `+group+`/v1, kind: Pool, metadata: {}, spec: {a: 1, b: 1}}`)
	upgraded, destroyed := g.spec(`{spec: {a: 2}}`), g.spec(`{spec: {b: 2}}`)
	upgraded.APIVersion, destroyed.APIVersion = group+"/v1beta1", group+"/v1beta1"
	state, other := create(t, upgraded), create(t, destroyed)
	serve("false")
	sandbox.Eventually(t, "the old version's end", func() bool {
		_, err := connect().Resource(t.Context(), upgraded.APIVersion, "Pool")
		missing, ok := errors.AsType[*kube.NotServedError](err)
		return ok && missing.ServedAs != ""
	})

	state = must(engine.Read(t.Context(), connect(), state, upgraded)).State
	_, err := engine.Plan(t.Context(), connect(), state, upgraded, false)
	expectError(t, err, "use "+g.ref.APIVersion)
	upgraded.APIVersion = g.ref.APIVersion
	state = apply(t, state, upgraded)
	expectDrift(t, state, upgraded)
	revert(t, other)
	g.expect(`{a: 2, b: 1}`, "spec")
	revert(t, state)
	g.expect(`{a: 1, b: 1}`, "spec")
}
