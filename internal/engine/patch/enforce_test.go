package patch_test

import (
	"fmt"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"terraform-provider-farrier/acctest/sandbox"
	"terraform-provider-farrier/internal/client/kube"
	"terraform-provider-farrier/internal/engine/admission"
	whole "terraform-provider-farrier/internal/engine/apply"
	"terraform-provider-farrier/internal/engine/patch"
	"terraform-provider-farrier/internal/engine/record"
	"terraform-provider-farrier/internal/run"
)

const policyVersion = "admissionregistration.k8s.io/v1beta1"

var byHand = kube.WriteOptions{FieldManager: "kubectl-edit"}

func customKind(t *testing.T, kind, schema string) {
	t.Helper()
	cluster.Apply(t, fmt.Sprintf(`{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: %[1]ss.enforce.example},
  spec: {group: enforce.example, scope: Namespaced, names: {kind: %[2]s, plural: %[1]ss},
    versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: %[3]s}}]}}`, strings.ToLower(kind), kind, schema))
}

func openKind(t *testing.T, kind string) {
	t.Helper()
	customKind(t, kind, "{type: object, x-kubernetes-preserve-unknown-fields: true}")
}

// enforcedSpec selects the objects with the label app=web, in a namespace of its own.
func enforcedSpec(t *testing.T, apiVersion, kind, content string) patch.Spec {
	target := patch.Target{APIVersion: apiVersion, Kind: kind, Namespace: cluster.Namespace(t), Selector: "app=web"}
	return patch.Spec{Target: target, Patch: parse(content), Enforce: true}
}

// unborn gives a target of the spec that does not exist yet.
func unborn(t *testing.T, spec patch.Spec, content string) target {
	object := &unstructured.Unstructured{Object: parse(content).(map[string]any)}
	object.SetAPIVersion(spec.APIVersion)
	object.SetKind(spec.Kind)
	object.SetNamespace(spec.Namespace)
	object.SetName(sandbox.Name("born"))
	object.SetLabels(map[string]string{"app": "web"})
	return target{t, object.Object, kube.RefOf(object)}
}

func born(t *testing.T, spec patch.Spec, content string) target {
	t.Helper()
	g := unborn(t, spec, content)
	if err := g.ownerApplies(); err != nil {
		t.Fatal(err)
	}
	return g
}

func (g target) editByHand(strategicPatch string) {
	g.t.Helper()
	if _, err := connect().Patch(g.t.Context(), g.ref, types.StrategicMergePatchType, []byte(strategicPatch), byHand); err != nil {
		g.t.Fatal(err)
	}
}

func (g target) expectNoTrace() {
	g.t.Helper()
	if annotations := g.get().GetAnnotations(); len(annotations) > 0 {
		g.t.Errorf("%s still has the annotations %v", g.ref, annotations)
	}
}

func policyOf(t *testing.T, state patch.State) *unstructured.Unstructured {
	return cluster.Get(t, policyVersion, "MutatingAdmissionPolicy", "", admission.Name(state.OwnerID))
}

func deploymentOf(podSpec string) string {
	return `{spec: {selector: {matchLabels: {app: web}}, template: {metadata: {labels: {app: web}}, spec: ` + podSpec + `}}}`
}

func TestAnOverruledEditLeavesNoConflictForTheOwner(t *testing.T) {
	t.Parallel()
	spec := enforcedSpec(t, "apps/v1", "Deployment", `spec: {template: {spec: {containers: [{name: app, image: ours}]}}}`)
	early := born(t, spec, deploymentOf(`{containers: [{name: app, image: theirs}]}`))
	state := create(t, spec)
	for _, g := range []target{early, born(t, spec, deploymentOf(`{containers: [{name: app, image: theirs}]}`))} {
		g.editByHand(`{"spec": {"template": {"spec": {"containers": [{"name": "app", "image": "edited"}]}}}}`)
		for _, entry := range g.get().GetManagedFields() {
			if entry.Manager == byHand.FieldManager {
				t.Errorf("the editor owns %s", entry.FieldsV1)
			}
		}
		g.editByHand(`{"spec": {"minReadySeconds": 7, "template": {"spec": {"containers": [{"name": "app", "image": "edited"}]}}}}`)
		g.expect("7", "spec", "minReadySeconds")
		if err := g.ownerApplies(); err != nil {
			t.Error(err)
		}
		if image := sandbox.Field(g.get(), "spec", "template", "spec", "containers").([]any)[0].(map[string]any)["image"]; image != "ours" {
			t.Errorf("the image is %v", image)
		}
	}
	expectDrift(t, state, spec)
}

func TestARevertGivesWhatTheOwnerLastAskedFor(t *testing.T) {
	t.Parallel()
	spec := enforcedSpec(t, "v1", "ConfigMap", `data: {mode: ours, level: ours, gone: null}`)
	content := `data: {mode: first, level: first, gone: first}`
	early := born(t, spec, content)
	state := create(t, spec)
	all := []target{early, born(t, spec, content)}
	for _, g := range all {
		g.manifest["data"] = parse(`{mode: second, level: first, gone: second}`)
		if err := g.ownerApplies(); err != nil {
			t.Fatal(err)
		}
		g.editByHand(`{"data": {"level": "edited"}}`)
		g.expect(`{mode: ours, level: ours}`, "data")
	}
	revert(t, expectDrift(t, state, spec).State)
	for _, g := range all {
		g.expect(`{mode: second, level: first, gone: second}`, "data")
		g.expectNoTrace()
		if err := g.ownerApplies(); err != nil {
			t.Error(err)
		}
	}
}

func TestAReplacementOfTheWholeObjectKeepsThePatchAndItsOriginals(t *testing.T) {
	t.Parallel()
	spec := enforcedSpec(t, "v1", "ConfigMap", `data: {mode: ours}`)
	early := born(t, spec, `data: {mode: theirs}`)
	state := create(t, spec)
	all := []target{early, born(t, spec, `data: {mode: theirs}`)}
	for _, g := range all {
		delete(g.manifest, "data")
		must(connect().Update(t.Context(), &unstructured.Unstructured{Object: g.manifest}, byHand))
		g.expect(`{mode: ours}`, "data")
	}
	revert(t, expectDrift(t, state, spec).State)
	for _, g := range all {
		g.expect(`{mode: theirs}`, "data")
	}
}

func TestAnUpdateIsNotUndoneByItsOwnPolicy(t *testing.T) {
	t.Parallel()
	spec := enforcedSpec(t, "v1", "ConfigMap", `data: {mode: one, level: one}`)
	spec.Manager = "custom"
	state := create(t, spec)
	stays, strays := born(t, spec, `data: {mode: theirs, level: theirs}`), born(t, spec, `data: {mode: theirs}`)
	strays.editByHand(`{"metadata": {"labels": {"app": "other"}}}`)

	spec.Patch = parse(`data: {mode: two}`)
	state = apply(t, state, spec)
	stays.expect(`{mode: two, level: theirs}`, "data")
	strays.expect(`{mode: theirs}`, "data")
	born(t, spec, `data: {mode: theirs}`).expect(`{mode: two}`, "data")

	spec.Enforce = false
	state = apply(t, state, spec)
	expectDrift(t, state, spec)
	if policyOf(t, state) != nil {
		t.Error("the policy is still there")
	}
	born(t, spec, `data: {mode: theirs}`).expect(`{mode: theirs}`, "data")
	revert(t, state)
	stays.expect(`{mode: theirs, level: theirs}`, "data")
}

func TestADeletedOrEditedPolicyIsDriftAndIsRepaired(t *testing.T) {
	t.Parallel()
	spec := enforcedSpec(t, "v1", "ConfigMap", `data: {mode: ours}`)
	state := create(t, spec)
	name := admission.Name(state.OwnerID)
	cluster.Delete(t, policyVersion, "MutatingAdmissionPolicy", "", name)
	cluster.Patch(t, policyVersion, "MutatingAdmissionPolicyBinding", "", name, `{"spec": {"matchResources": {"objectSelector": {"matchLabels": {"no": "thing"}}}}}`)
	expectDrift(t, state, spec, "(policy missing)", "(policy binding changed)")
	state = apply(t, state, spec)
	born(t, spec, `{}`).expect(`{mode: ours}`, "data")
	expectDrift(t, state, spec)
}

func TestAPolicyWithAnotherMarkIsLeftAlone(t *testing.T) {
	t.Parallel()
	spec := enforcedSpec(t, "v1", "ConfigMap", `data: {mode: ours}`)
	state := create(t, spec)
	cluster.Patch(t, policyVersion, "MutatingAdmissionPolicy", "", admission.Name(state.OwnerID),
		`{"metadata": {"annotations": {"farrier.io/owner": "v2:some-one"}}, "spec": {"matchConditions": [{"name": "off", "expression": "false"}]}}`)
	revert(t, state)
	if policyOf(t, state) == nil {
		t.Error("the policy was deleted")
	}
}

func TestADestroyNeedsNoMoreThanTheOwnerID(t *testing.T) {
	t.Parallel()
	spec := enforcedSpec(t, "v1", "ConfigMap", `data: {mode: ours}`)
	state := create(t, spec)
	g := born(t, spec, `data: {mode: theirs}`)
	// The state is that from before an update which was killed after it had turned enforce on.
	revert(t, patch.State{OwnerID: state.OwnerID, Target: spec.Target})
	g.expect(`{mode: theirs}`, "data")
	if policyOf(t, state) != nil {
		t.Error("the policy is still there")
	}
}

func TestTwoStatesShareWhatIsBornUnderBoth(t *testing.T) {
	t.Parallel()
	spec := enforcedSpec(t, "v1", "ConfigMap", `{data: {mode: ours}, metadata: {annotations: {note: ours}}}`)
	states := []patch.State{create(t, spec), create(t, spec)}
	g := born(t, spec, `data: {mode: theirs}`)
	revert(t, states[0])
	g.editByHand(`{"data": {"mode": "edited"}}`)
	g.expect(`{mode: ours}`, "data")
	revert(t, states[1])
	g.expect(`{mode: theirs}`, "data")
	g.expectNoTrace()
}

func TestARestoredObjectKeepsTheOriginalsOfItsBirth(t *testing.T) {
	t.Parallel()
	spec := enforcedSpec(t, "v1", "ConfigMap", `data: {mode: ours}`)
	state := create(t, spec)
	g := born(t, spec, `data: {mode: theirs}`)
	cluster.Restore(t, g.get())
	revert(t, state)
	g.expect(`{mode: theirs}`, "data")
}

func TestANamedTargetIsBornPatchedAgain(t *testing.T) {
	t.Parallel()
	g := newTarget(t, `{apiVersion: v1, kind: ConfigMap, data: {mode: theirs}}`)
	spec := g.spec(`[{op: replace, path: /data/mode, value: ours}]`)
	spec.Enforce = true
	state := create(t, spec)
	cluster.Delete(t, "v1", "ConfigMap", g.ref.Namespace, g.ref.Name)
	state = expectDrift(t, state, spec, "(target missing)").State
	if err := g.ownerApplies(); err != nil {
		t.Fatal(err)
	}
	g.expect(`{mode: ours}`, "data")
	newTarget(t, `{apiVersion: v1, kind: ConfigMap, data: {mode: theirs}}`).expect(`{mode: theirs}`, "data")
	revert(t, expectDrift(t, state, spec).State)
	g.expect(`{mode: theirs}`, "data")
}

func TestThePolicySelectsWhatTheSelectorDoes(t *testing.T) {
	t.Parallel()
	spec := enforcedSpec(t, "v1", "ConfigMap", `data: {mode: ours}`)
	spec.Selector = "a in (1,2),b!=1,c,!d,e>4,e<10"
	create(t, spec)
	for labels, isSelected := range map[string]bool{
		`{a: "1", c: "", e: "5"}`: true, `{a: "2", b: "2", c: x, e: "9"}`: true,
		`{a: "3", c: "", e: "5"}`: false, `{a: "1", b: "1", c: "", e: "5"}`: false, `{a: "1", e: "5"}`: false,
		`{a: "1", c: "", d: "", e: "5"}`: false, `{a: "1", c: "", e: "4"}`: false, `{a: "1", c: "", e: x}`: false, `{}`: false,
	} {
		object := kube.Core("ConfigMap", spec.Namespace, sandbox.Name("born")).Object()
		object.Object["metadata"].(map[string]any)["labels"] = parse(labels)
		if created := must(connect().Create(t.Context(), object, byHand)); (created.Object["data"] != nil) != isSelected {
			t.Errorf("with the labels %s the data is %v", labels, created.Object["data"])
		}
	}
}

func TestAnOwnerSeesNoDriftInAnObjectThatWasBornPatched(t *testing.T) {
	t.Parallel()
	spec := enforcedSpec(t, "v1", "ConfigMap", `data: {mode: ours}`)
	state := create(t, spec)
	g := unborn(t, spec, `data: {mode: first}`)
	manifest := whole.Spec{Object: g.manifest, Manager: "custom"}
	owned := must(whole.Create(t.Context(), connect(), manifest)).State
	expectSettled := func() {
		t.Helper()
		if plan := must(whole.Plan(t.Context(), new(run.Run), connect(), &owned, manifest)); plan.Change != 0 {
			t.Errorf("the owner plans %+v", plan)
		}
	}
	g.expect(`{mode: ours}`, "data")
	expectSettled()

	g.manifest["data"] = parse(`{mode: second}`)
	owned = must(whole.Update(t.Context(), connect(), owned, manifest)).State
	g.expect(`{mode: ours}`, "data")
	expectSettled()
	revert(t, expectDrift(t, state, spec).State)
	g.expect(`{mode: second}`, "data")
	expectSettled()
}

func TestAReceiptNeverRepeatsAWriteOnlyValue(t *testing.T) {
	t.Parallel()
	spec := enforcedSpec(t, "v1", "ConfigMap", `data: {password: ours}`)
	create(t, spec)
	inPart := unborn(t, spec, `{}`)
	must(whole.Create(t.Context(), connect(), whole.Spec{Object: inPart.manifest, WriteOnly: map[string]any{"data": map[string]any{"password": "hunter2"}}}))
	asAWhole := born(t, spec, `{metadata: {annotations: {farrier.io/write-only: "true"}}, data: {password: hunter2}}`)
	for _, g := range []target{inPart, asAWhole} {
		g.expect(`{password: hunter2}`, "data")
		if annotations := fmt.Sprint(g.get().GetAnnotations()); strings.Contains(annotations, "hunter2") {
			t.Errorf("the annotations are %s", annotations)
		}
	}
}

func TestThePolicyLeavesFarriersOwnSecretsAlone(t *testing.T) {
	t.Parallel()
	spec := enforcedSpec(t, "v1", "Secret", `metadata: {labels: {tier: ours}}`)
	create(t, spec)
	born(t, spec, `type: Opaque`).expect("ours", "metadata", "labels", "tier")
	born(t, spec, `type: farrier.io/bundle`).expectNoTrace()
}

func TestAnotherPatchMeetsAConflictWithAnEnforcedOne(t *testing.T) {
	t.Parallel()
	spec := enforcedSpec(t, "apps/v1", "Deployment", `spec: {minReadySeconds: 1}`)
	create(t, spec)
	g := born(t, spec, deploymentOf(`{containers: [{name: app, image: app}]}`))
	rival := g.spec(`spec: {minReadySeconds: 2}`)
	rival.Manager = "rival"
	_, err := engine.Apply(t.Context(), connect(), patch.State{}, rival)
	expectError(t, err, "another Farrier resource wants something else of spec.minReadySeconds")
	rival.Force = true
	create(t, rival)
	g.expect("2", "spec", "minReadySeconds")
}

func TestThePolicyNeverBlocksAnObjectThatExists(t *testing.T) {
	t.Parallel()
	spec := enforcedSpec(t, "v1", "ConfigMap", `{data: {mode: ours}, metadata: {finalizers: [example.com/hold]}}`)
	create(t, spec)
	frozen := unborn(t, spec, `{immutable: true, data: {mode: theirs}}`)
	delete(frozen.manifest["metadata"].(map[string]any), "labels")
	must(connect().Create(t.Context(), &unstructured.Unstructured{Object: frozen.manifest}, byHand))
	frozen.editByHand(`{"metadata": {"labels": {"app": "web"}}}`)
	frozen.expect(`{mode: theirs}`, "data")

	leaving := born(t, spec, `{}`)
	leaving.expect(`[example.com/hold]`, "metadata", "finalizers")
	cluster.Delete(t, "v1", "ConfigMap", spec.Namespace, leaving.ref.Name)
	leaving.editByHand(`{"metadata": {"finalizers": null}}`)
	if leaving.get() != nil {
		t.Error("the policy has put the finalizer back")
	}
}

func TestANewObjectThatThePatchDoesNotFitIsBornUnchanged(t *testing.T) {
	t.Parallel()
	openKind(t, "Gizmo")
	customKind(t, "Bounded", `{type: object, properties: {spec: {type: object, properties: {
  tags: {type: array, maxItems: 1, x-kubernetes-list-type: set, items: {type: string}},
  disk: {type: object, required: [size], properties: {size: {type: integer}, bus: {type: string}}}}}}}`)
	inApp := func(fields string) string { return `{name: app, ` + fields + `}` }
	patchOfApp := func(fields string) string { return `spec: {template: {spec: {containers: [` + inApp(fields) + `]}}}` }
	withApp := func(fields string) string {
		return deploymentOf(`{containers: [` + inApp(`image: app, `+fields) + `]}`)
	}
	withStrategy := func(name string) string {
		return strings.Replace(withApp(``), "{selector", "{strategy: {type: "+name+"}, selector", 1)
	}
	withDeadline := func(seconds string) string {
		return strings.Replace(withApp(``), "{selector", "{progressDeadlineSeconds: "+seconds+", selector", 1)
	}
	onSystem := func(name string) string {
		return deploymentOf(`{os: {name: ` + name + `}, containers: [{name: app, image: app}]}`)
	}
	volume := func(fields string) string {
		return deploymentOf(`{volumes: [{name: data, emptyDir: {}}], containers: [` + inApp(`image: app, `+fields) + `]}`)
	}
	full := fmt.Sprintf(`metadata: {annotations: {big: %s}}`, strings.Repeat("x", 256<<10-10))
	var cases sync.WaitGroup
	for name, c := range map[string]struct{ kind, patch, fits, misfit string }{
		"missing container": {"Deployment", patchOfApp(`env: [{name: A, value: a}]`), withApp(``), deploymentOf(`{containers: [{name: other, image: app}]}`)},
		"missing probe":     {"Deployment", patchOfApp(`livenessProbe: {timeoutSeconds: 9}`), withApp(`livenessProbe: {tcpSocket: {port: 80}}`), withApp(``)},
		"other alternative": {"Deployment", patchOfApp(`env: [{name: A, value: a}]`), withApp(`env: [{name: A}]`), withApp(`env: [{name: A, valueFrom: {fieldRef: {fieldPath: metadata.name}}}]`)},
		"limit too low":     {"Deployment", patchOfApp(`resources: {limits: {cpu: 1}}`), withApp(`resources: {requests: {cpu: 500m}}`), withApp(`resources: {requests: {cpu: 2}}`)},
		"privileged":        {"Deployment", patchOfApp(`securityContext: {allowPrivilegeEscalation: false}`), withApp(``), withApp(`securityContext: {privileged: true}`)},
		"missing volume":    {"Deployment", patchOfApp(`volumeMounts: [{name: data, mountPath: /data}]`), volume(``), withApp(``)},
		"mounted volume":    {"Deployment", `spec: {template: {spec: {volumes: [{name: data, $patch: delete}]}}}`, volume(``), volume(`volumeMounts: [{name: data, mountPath: /data}]`)},
		"last container":    {"Deployment", patchOfApp(`$patch: delete`), deploymentOf(`{containers: [{name: app, image: app}, {name: other, image: app}]}`), withApp(``)},
		"other strategy":    {"Deployment", `spec: {strategy: {rollingUpdate: {maxSurge: 3}}}`, withStrategy("RollingUpdate"), withStrategy("Recreate")},
		"selected label":    {"Deployment", `spec: {template: {metadata: {labels: {app: ours}}}}`, strings.ReplaceAll(withApp(``), "app: web", "tier: web"), withApp(``)},
		"short deadline":    {"Deployment", `spec: {minReadySeconds: 60}`, withDeadline("61"), withDeadline("60")},
		"windows":           {"Deployment", patchOfApp(`securityContext: {readOnlyRootFilesystem: true}`), onSystem("linux"), onSystem("windows")},
		"internal service":  {"Service", `spec: {externalTrafficPolicy: Local}`, `spec: {type: NodePort, ports: [{port: 80}]}`, `spec: {clusterIP: None}`},
		"immutable data":    {"ConfigMap", `data: {mode: ours}`, `{}`, `immutable: true`},
		"wrong type":        {"Gizmo", `spec: {nested: {mode: ours}}`, `{}`, `spec: {nested: [a]}`},
		"rounded original":  {"Gizmo", `spec: {weights: [1]}`, `spec: {weights: [2]}`, `spec: {weights: [0.123456789]}`},
		"full annotations":  {"Gizmo", `spec: {mode: ours}`, `{}`, full},
		"full list":         {"Bounded", `spec: {tags: [ours]}`, `spec: {tags: []}`, `spec: {tags: [theirs]}`},
		"required field":    {"Bounded", `spec: {disk: {bus: ours}}`, `spec: {disk: {size: 1}}`, `spec: {}`},
	} {
		cases.Go(func() {
			t.Run(name, func(t *testing.T) {
				apiVersion := map[string]string{"Deployment": "apps/v1", "ConfigMap": "v1", "Service": "v1", "Gizmo": "enforce.example/v1", "Bounded": "enforce.example/v1"}[c.kind]
				spec := enforcedSpec(t, apiVersion, c.kind, c.patch)
				create(t, spec)
				if !record.HasReceipt(born(t, spec, c.fits).get().Object) {
					t.Error("an object that fits was not patched")
				}
				misfit := born(t, spec, c.misfit).get()
				spec.Namespace = "default"
				unselected := born(t, spec, c.misfit).get()
				if diff := cmp.Diff(unselected.Object["spec"], misfit.Object["spec"]); diff != "" || record.HasReceipt(misfit.Object) {
					t.Errorf("the object was changed:\n%s", diff)
				}
			})
		})
	}
	cases.Wait()
}

func TestAKubeletIsNotGivenALabelThatItMayNotSet(t *testing.T) {
	t.Parallel()
	pool := sandbox.Name("pool")
	target := patch.Target{APIVersion: "v1", Kind: "Node", Selector: pool}
	create(t, patch.Spec{Target: target, Patch: parse(`metadata: {labels: {node-role.kubernetes.io/worker: ""}}`), Enforce: true})
	config, pair := cluster.ConfigFor(""), cluster.ClientCertificate(t, "system:node:"+pool, "system:nodes")
	config.CertData, config.KeyData = []byte(pair.Certificate), []byte(pair.Key)
	register := func(client *kube.Client, name string) map[string]string {
		node := kube.Core("Node", "", name).Object()
		node.SetLabels(map[string]string{pool: ""})
		return must(client.Create(t.Context(), node, byHand)).GetLabels()
	}
	if byKubelet, byAdmin := register(must(kube.New("lab", config)), pool), register(connect(), pool+"-2"); len(byKubelet) != 1 || len(byAdmin) != 2 {
		t.Errorf("a kubelet's node has %v, and an administrator's %v", byKubelet, byAdmin)
	}
}

func TestARevertTakesAwayWhatTheServerAddedAtBirth(t *testing.T) {
	t.Parallel()
	spec := enforcedSpec(t, "apps/v1", "Deployment", `spec: {strategy: {type: RollingUpdate}, template: {spec: {serviceAccountName: ours, nodeSelector: {a: ours}}}}`)
	state := create(t, spec)
	g := born(t, spec, strings.Replace(deploymentOf(`{containers: [{name: app, image: app}]}`), "{selector", "{strategy: {type: Recreate}, selector", 1))
	g.expect("RollingUpdate", "spec", "strategy", "type")
	g.editByHand(`{"spec": {"template": {"spec": {"nodeSelector": {"b": "later"}}}}}`)
	revert(t, state)
	g.expect("{type: Recreate}", "spec", "strategy")
	g.expect("", "spec", "template", "spec", "serviceAccountName")
	g.expect("{b: later}", "spec", "template", "spec", "nodeSelector")
}

func TestThePlanRefusesWhatCannotBeEnforced(t *testing.T) {
	t.Parallel()
	customKind(t, "Ruled", `{type: object, properties: {spec: {type: object, x-kubernetes-validations: [{rule: "self.least <= self.most"}],
  properties: {least: {type: integer}, most: {type: integer}, mode: {type: string, enum: [a, b]}}}}}`)
	namespace := cluster.Namespace(t)
	for _, c := range []struct{ apiVersion, kind, patch, says string }{
		{"v1", "Secret", `stringData: {password: x}`, "data.password is a Secret's data"},
		{"v1", "ConfigMap", `data: {config: {a: 1}}`, "data.config is a document inside a string"},
		{"v1", "ConfigMap", `metadata: {labels: {app: other}}`, "out of label_selector"},
		{"v1", "ConfigMap", `metadata: {labels: {tier: "not valid"}}`, "would refuse every new object"},
		{"v1", "ConfigMap", `metadata: {annotations: null}`, "name its keys"},
		{"v1", "ConfigMap", `data: {"a\x01": b}`, "control character"},
		{"v1", "ConfigMap", `data: {big: ` + strings.Repeat("x", 17<<10) + `}`, "16 KiB"},
		{"v1", "ConfigMap", `data: {$retainKeys: [a]}`, "$retainKeys cannot be enforced"},
		{"v1", "Pod", `[{op: remove, path: /spec/containers/1}]`, "operation 1 (remove /spec/containers/1) cannot be enforced"},
		{"v1", "PodTemplate", `template: {spec: {dnsPolicy: Sometimes}}`, "spec.dnsPolicy"},
		{"v1", "Pod", `spec: {priorityClassName: high}`, "destroy could not give it back"},
		{"v1", "PodTemplate", `template: {spec: {overhead: {cpu: much}}}`, "quantities must match"},
		{"v1", "Pod", `spec: {activeDeadlineSeconds: 9007199254740993}`, "beyond 2^53"},
		{"v1", "Pod", `spec: {containers: null}`, "spec.containers is required"},
		{"apps/v1", "ReplicaSet", `spec: {template: {spec: {hostIPC: true}}}`, "patch the Deployment"},
		{"v1", "Pod", `status: {message: x}`, "through a subresource"},
		{"enforce.example/v1", "Ruled", `spec: {mode: c}`, "spec.mode"},
		{"enforce.example/v1", "Ruled", `spec: {misspelt: c}`, `unknown field "spec.misspelt"`},
		{"enforce.example/v1", "Ruled", `spec: {least: 3}`, "self.least <= self.most"},
		{policyVersion, "MutatingAdmissionPolicy", `metadata: {labels: {a: b}}`, "no admission policy applies"},
	} {
		spec := patch.Spec{Target: patch.Target{APIVersion: c.apiVersion, Kind: c.kind, Namespace: namespace, Selector: "app=web"}, Patch: parse(c.patch), Enforce: true}
		if strings.HasPrefix(c.patch, "[") {
			spec.Type = patch.JSON
		}
		_, err := engine.Plan(t.Context(), connect(), patch.State{}, spec, false)
		expectError(t, err, c.says)
	}
}

// This runs alone, since the server takes seconds of CPU to compile the policy, and gives a request only half a minute.
func TestTheLargestPatchFitsTheServersLimits(t *testing.T) {
	var env []string
	for i := range 100 {
		env = append(env, fmt.Sprintf(`{name: V%d, value: %s}`, i, strings.Repeat("x", 20)))
	}
	spec := enforcedSpec(t, "v1", "PodTemplate", `template: {spec: {containers: [{name: app, env: [`+strings.Join(env, ",")+`]}]}}`)
	create(t, spec)
	g := born(t, spec, `template: {spec: {containers: [{name: app, image: app, env: [{name: V7, value: theirs}, {name: OWN}]}]}}`)
	g.editByHand(`{"template": {"spec": {"containers": [{"name": "app", "env": [{"name": "V9", "$patch": "delete"}]}]}}}`)
	if got := sandbox.Field(g.get(), "template", "spec", "containers").([]any)[0].(map[string]any)["env"].([]any); len(got) != 101 {
		t.Errorf("the container has %d variables", len(got))
	}
}
