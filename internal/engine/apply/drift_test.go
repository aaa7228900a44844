package apply_test

import (
	"errors"
	"flag"
	"fmt"
	"testing"

	"pgregory.net/rapid"

	"terraform-provider-farrier/acctest/sandbox"
	"terraform-provider-farrier/internal/base/failure"
	"terraform-provider-farrier/internal/base/field"
	"terraform-provider-farrier/internal/engine/apply"
)

func TestDefaultsSpellingAndOthersAdditionsAreNotDrift(t *testing.T) {
	r := newResource(t)
	spec := r.spec(deployment, "paused: false, strategy: {}, minReadySeconds: null,",
		`args: [], env: [{name: A, value: ""}, null], securityContext: {}, resources: {limits: {cpu: 0.5, memory: 1024Mi}},
		ports: [{containerPort: 53}, {containerPort: 53, protocol: UDP, name: udp}]`)
	r.apply(spec)

	r.edit(`{metadata: {annotations: {field.cattle.io/publicEndpoints: x}, labels: {theirs: x}}, spec: {replicas: 4,
		strategy: {rollingUpdate: {maxSurge: 3}}, template: {spec: {containers: [{name: sidecar, image: side},
		{name: app, env: [{name: B, value: b}], securityContext: {runAsUser: 1}, resources: {requests: {cpu: 1m}}}]}}}}`)
	r.expectDrift()
	r.expectPlan(spec, apply.PlanResult{})
}

func TestDriftIsShownFieldByFieldAndRepaired(t *testing.T) {
	r := newResource(t)
	spec := r.spec(deployment, "replicas: 2, paused: false,", `args: [x], env: [{name: A, value: a}, {name: B, value: b}], resources: {limits: {cpu: 0.5}}`)
	r.apply(spec)

	r.edit(`{spec: {replicas: 5, paused: true, template: {spec: {containers: [{name: app, args: [x, z], env: [{name: A, $patch: delete}]}]}}}}`)
	seen := r.expectDrift("spec.paused", "spec.replicas", container+".args", container+".env[0]")
	r.expect("the current manifest", seen.Current,
		r.yaml(deployment, "replicas: 5, paused: true,", `args: [x, z], env: [null, {name: B, value: b}], resources: {limits: {cpu: 0.5}}`))
	r.expectPlan(spec, update)

	r.apply(spec)
	r.expectLive("spec.replicas", int64(2))
}

func TestAnAdditionToWhatTheServerReplacesWholeIsDrift(t *testing.T) {
	r := newResource(t)
	spec := r.spec(`{apiVersion: networking.k8s.io/v1, kind: NetworkPolicy, metadata: {name: a, namespace: NS}, spec: {podSelector: {}, ingress: []}}`)
	r.apply(spec)
	r.edit(`spec: {podSelector: {matchLabels: {a: b}}, ingress: [{}]}`)
	r.expectDrift("spec.ingress", "spec.podSelector.matchLabels")
	r.apply(spec)
	r.expectLive("spec.ingress", nil)
	r.expectLive("spec.podSelector", map[string]any{})
}

func TestASecretDriftsByKeyAlone(t *testing.T) {
	r := newResource(t)
	spec := r.spec(secret, `stringData: {a: one, b: two, empty: ""}, data: {c: "dGhy\nZWU="}`)
	r.apply(spec)
	r.edit(`data: {a: c2VjcmV0, b: null, theirs: eA==}`)
	r.expect("the current manifest", r.expectDrift("data.a", "data.b").Current, spec.Object)

	r.apply(r.spec(secret, `stringData: {a: one}`))
	r.expectLive("data", map[string]any{"a": "b25l", "theirs": "eA=="})
}

func TestAComputedFieldKeepsItsLiveValueUntilTheManifestChangesIt(t *testing.T) {
	r := newResource(t)
	spec := func(replicas int, arg string) apply.Spec {
		spec := r.spec(deployment, fmt.Sprintf("replicas: %d,", replicas), "args: ["+arg+"]")
		spec.Computed = []field.Path{r.path("spec.replicas")}
		return spec
	}
	r.apply(spec(1, "a"))
	r.edit(`spec: {replicas: 7}`)
	r.expectDrift()
	r.apply(spec(1, "b"))
	r.expectLive("spec.replicas", int64(7))
	r.apply(spec(2, "b"))
	r.expectLive("spec.replicas", int64(2))
}

func TestSomeoneElsesObjectUnderOurNameMeansOursIsGone(t *testing.T) {
	r := newResource(t)
	spec := r.spec(configMap, "a: ours")
	r.apply(spec)

	backup := r.live()
	cluster.Delete(t, "v1", "ConfigMap", r.ns, "a")
	cluster.Apply(t, r.expand(configMap, "a: theirs"))
	ctx, client := r.run()
	if _, err := apply.Read(ctx, client, *r.state()); !failure.Is(err, failure.Gone) {
		t.Fatalf("reading gave %v", err)
	}
	r.destroy()
	r.expectLive("data.a", "theirs")

	r.edit(fmt.Sprintf(`{metadata: {annotations: {%s: %q}}, data: {a: ours}}`, apply.OwnerAnnotation, backup.GetAnnotations()[apply.OwnerAnnotation]))
	r.expect("the uid of a restored backup", r.expectDrift().State.UID, r.live().GetUID())
}

func TestAnyManifestConvergesAndLeavesOthersKeysAlone(t *testing.T) {
	if err := errors.Join(flag.Set("rapid.seed", "1"), flag.Set("rapid.checks", "30")); err != nil {
		t.Fatal(err)
	}
	r := newResource(t)
	data := rapid.MapOfN(rapid.SampledFrom([]string{"a", "b.c", "d"}), rapid.SampledFrom([]any{"", "x", "z", nil}), 0, 3)
	rapid.Check(t, func(rt *rapid.T) {
		r := r.other()
		spec := r.spec(`{apiVersion: v1, kind: ConfigMap, metadata: {name: %s, namespace: NS}}`, sandbox.Name("c"))
		spec.Object["data"] = data.Draw(rt, "first")
		_, err := r.try(spec)
		r.must(err)
		r.edit(`data: {theirs: kept}`)

		spec.Object["data"] = data.Draw(rt, "second")
		r.apply(spec)
		want := apply.WithoutNulls(spec.Object["data"]).(map[string]any)
		want["theirs"] = "kept"
		r.expectLive("data", want)
	})
}

func TestEveryCharacterArrivesAsItWasWritten(t *testing.T) {
	r := newResource(t)
	const text = "a\u0085b \u007f\u009f\u2028\ufeff\uffff\x00\r\n😀"
	spec := r.spec(configMap, "")
	spec.Object["data"] = map[string]any{"a": text}
	r.apply(spec)
	r.expectLive("data.a", text)
}

func TestAnExportedManifestDoesNotFightTheController(t *testing.T) {
	r := newResource(t)
	spec := r.spec(deployment, "", "")
	spec.Object["metadata"].(map[string]any)["annotations"] = map[string]any{"deployment.kubernetes.io/revision": "7", "ours": "a"}
	r.apply(spec)
	r.expectLive(`metadata.annotations["deployment.kubernetes.io/revision"]`, nil)
	r.edit(`metadata: {annotations: {deployment.kubernetes.io/revision: "1", ours: b}}`)
	r.expectDrift("metadata.annotations.ours")
	r.apply(spec)
	r.expectLive(`metadata.annotations["deployment.kubernetes.io/revision"]`, "1")
}

func TestComputedMetadataCostsNeitherTheMarkNorTheName(t *testing.T) {
	for _, computed := range []string{"metadata", "metadata.annotations"} {
		t.Run(computed, func(t *testing.T) {
			r := newResource(t)
			write := func(value string) {
				spec := r.spec(`{apiVersion: v1, kind: ConfigMap, metadata: {name: a, namespace: NS, annotations: {a: ours}}, data: {a: %s}}`, value)
				spec.Computed = append(spec.Computed, r.path(computed))
				r.apply(spec)
			}
			write("one")
			r.edit(`metadata: {annotations: {a: theirs}}`)
			write("two")
			r.expect("the annotations", r.live().GetAnnotations(), map[string]string{"a": "theirs", apply.OwnerAnnotation: "v2:" + r.state().Owner})
		})
	}
}
