package apply_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"terraform-provider-farrier/internal/base/field"
	"terraform-provider-farrier/internal/engine/apply"
	objectpath "terraform-provider-farrier/internal/engine/path"
	"terraform-provider-farrier/internal/engine/record"
)

func (r *resource) computing(spec apply.Spec, patterns ...string) apply.Spec {
	r.Helper()
	for _, text := range patterns {
		pattern, err := field.ParsePattern(text)
		r.must(err)
		spec.Computed = append(spec.Computed, pattern)
	}
	return spec
}

// gadget takes the fields of its spec, whose schema defineGadget takes.
const gadget = `{apiVersion: NS.example.com/v1, kind: Gadget, metadata: {name: a, namespace: NS}, spec: {%s}}`

const anySpec = "x-kubernetes-preserve-unknown-fields: true"

func (r *resource) defineGadget(schema string) {
	r.Helper()
	cluster.Apply(r.T, r.expand(`{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: gadgets.NS.example.com},
		spec: {group: NS.example.com, scope: Namespaced, names: {kind: Gadget, plural: gadgets}, versions: [{name: v1, served: true,
		storage: true, schema: {openAPIV3Schema: {type: object, properties: {spec: {type: object, %s}}}}}]}}`, schema))
}

func (r *resource) editGadget(spec string) {
	r.Helper()
	_, err := cluster.Kubectl(r.T, "-n", r.ns, "patch", r.expand("gadgets.NS.example.com/a"), "--type=merge", "-p", "spec: {"+spec+"}")
	r.must(err)
}

func (r *resource) each(pattern string) []any {
	r.Helper()
	live := r.live().Object
	var values []any
	for _, path := range r.computing(apply.Spec{}, pattern).Computed[0].Expand(live) {
		values = append(values, path.Get(live))
	}
	return values
}

func (r *resource) expectEach(pattern string, want ...any) {
	r.Helper()
	r.expect("the live "+pattern, r.each(pattern), want)
}

func (r *resource) expectSameSet(pattern string, want ...any) {
	r.Helper()
	byText := func(a, b any) int { return strings.Compare(fmt.Sprint(a), fmt.Sprint(b)) }
	r.expect("the live "+pattern, slices.SortedFunc(slices.Values(r.each(pattern)), byText), slices.SortedFunc(slices.Values(want), byText))
}

func TestAComputedFieldStaysWithItsEntry(t *testing.T) {
	const bundles = "webhooks[*].clientConfig.caBundle"
	for name, patterns := range map[string][]string{
		"a wildcard": {bundles},
		"indexes":    {"webhooks[0].clientConfig.caBundle", "webhooks[1].clientConfig.caBundle", "webhooks[2].clientConfig.caBundle"},
	} {
		t.Run(name, func(t *testing.T) {
			r := newResource(t)
			spec := func(names ...string) apply.Spec {
				var hooks []string
				for _, name := range names {
					hooks = append(hooks, fmt.Sprintf(`{name: %s.example.com, sideEffects: None, admissionReviewVersions: [v1],
						clientConfig: {url: "https://127.0.0.1/", caBundle: Cg==}}`, name))
				}
				return r.computing(r.spec(`{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingWebhookConfiguration,
					metadata: {name: NS}, webhooks: [%s]}`, strings.Join(hooks, ",")), patterns...)
			}
			r.apply(spec("a", "b"))
			r.edit(`webhooks: [{name: a.example.com, clientConfig: {caBundle: YQ==}}, {name: b.example.com, clientConfig: {caBundle: Yg==}}]`)
			r.expectDrift()
			r.apply(spec("new", "a", "b"))
			r.expectEach(bundles, "Cg==", "YQ==", "Yg==")
			r.apply(spec("b", "new"))
			r.expectEach(bundles, "Yg==", "Cg==")
		})
	}
}

func TestAComputedFieldStaysWithItsEntryInAListWithoutKeys(t *testing.T) {
	r := newResource(t)
	r.defineGadget(anySpec)
	spec := func(routes string) apply.Spec {
		return r.computing(r.spec(gadget, "routes: ["+routes+"]"), "spec.routes[*].weight", "spec.routes[*].token")
	}
	r.apply(spec("{host: a, weight: 1}, {host: b, weight: 1}"))
	r.editGadget("routes: [{host: a, weight: 30, token: t}, {host: b, weight: 70}]")
	r.expectDrift()
	r.apply(spec("{host: new, weight: 1}, {host: a, weight: 1}, {host: b, weight: 1}"))
	r.expectEach("spec.routes[*].weight", int64(1), int64(30), int64(70))
	r.expectEach("spec.routes[*].token", nil, "t", nil)
	r.apply(spec("{host: new, weight: 1}, {host: a, weight: 2}, {host: b, weight: 1, timeout: 5}"))
	r.expectEach("spec.routes[*].weight", int64(1), int64(2), int64(70))
}

const mounting = `{apiVersion: apps/v1, kind: Deployment, metadata: {name: a, namespace: NS}, spec: {selector: {matchLabels: {app: a}},
	template: {metadata: {labels: {app: a}}, spec: {volumes: [{name: v, emptyDir: {}}, {name: s, emptyDir: {}}],
	containers: [{name: app, image: app, %s}]}}}}`

func (r *resource) withSecretIn(plain, version, hidden string) apply.Spec {
	return r.withSecret(r.spec(mounting, plain), version, "spec: {template: {spec: {containers: [{name: app, %s}]}}}", hidden)
}

func TestAPlainEntryChangesBesideWriteOnlyOnes(t *testing.T) {
	for name, test := range map[string]struct {
		plain, hidden, pattern string
		want                   []any
	}{
		"two mounts of one volume": {
			"volumeMounts: [{name: v, mountPath: /%d}]", "volumeMounts: [{name: s, mountPath: /hunter%[1]d}, {name: s, mountPath: /hunter%[1]d/b}]",
			"volumeMounts[*].mountPath", []any{"/2", "/hunter1", "/hunter1/b"},
		},
		"another mount of a plain one's volume": {
			"volumeMounts: [{name: v, mountPath: /%d}]", "volumeMounts: [{name: v, mountPath: /hunter%d}]",
			"volumeMounts[*].mountPath", []any{"/2", "/hunter1"},
		},
		"ports without names": {
			"ports: [{containerPort: %d}]", "ports: [{containerPort: 5432%d}]", "ports[*].containerPort", []any{int64(2), int64(54321)},
		},
	} {
		for _, adopt := range []bool{false, true} {
			t.Run(fmt.Sprintf("%s, adopt=%v", name, adopt), func(t *testing.T) {
				r := newResource(t)
				if adopt {
					cluster.Apply(t, r.expand(mounting, ""))
				}
				for round := 1; round <= 2; round++ {
					spec := r.withSecretIn(fmt.Sprintf(test.plain, round), "1", fmt.Sprintf(test.hidden, round))
					spec.Adopt = adopt
					r.apply(spec)
					r.expectHidden("hunter", "54321")
				}
				r.expectEach(container+"."+test.pattern, test.want...)
			})
		}
	}
}

func TestAPlainMountBesideWriteOnlyOnesDriftsWithoutShowingAValue(t *testing.T) {
	r := newResource(t)
	spec := r.withSecretIn("volumeMounts: [{name: v, mountPath: /a, subPath: a}, {name: v, mountPath: /b, subPath: b}]", "",
		"volumeMounts: [{mountPath: /b, subPath: hunter1}, {name: s, mountPath: /hunter2}]")
	r.apply(spec)
	r.expectEach(container+".volumeMounts[*].subPath", "a", "hunter1", nil)
	r.edit("spec: {template: {spec: {containers: [{name: app, volumeMounts: [{mountPath: /a, subPath: hunter3}]}]}}}")
	r.expectDrift(container + ".volumeMounts[0].subPath")
	r.expectHidden("hunter")
	r.apply(spec)
	r.expectLive(container+".volumeMounts[0].subPath", "a")
}

func TestWriteOnlyEntriesThatShareANameAreAddedToThePlainOnes(t *testing.T) {
	r := newResource(t)
	r.defineGadget(anySpec)
	for _, key := range []string{"first", "second"} {
		r.apply(r.withSecret(r.spec(gadget, "users: [{name: a, key: "+key+"}]"), "", "spec: {users: [{name: a, key: hunter1}, {name: a, key: hunter2}]}"))
		r.expectEach("spec.users[*].key", key, "hunter1", "hunter2")
		r.expectHidden("hunter")
	}
}

// Farrier 0.2.0 recorded mounts by name, or as one list if a name repeated.
func TestAPlainMountChangesBesideWriteOnlyOnesThatAreOnRecordUnderOtherKeys(t *testing.T) {
	mounts := objectpath.Fields("spec", "template", "spec", "containers").Key(map[string]any{"name": "app"}).Field("volumeMounts")
	for name, recorded := range map[string]objectpath.Path{
		"one list": mounts,
		"by name":  mounts.Key(map[string]any{"name": "s"}).Field("mountPath"),
	} {
		t.Run(name, func(t *testing.T) {
			r := newResource(t)
			spec := func(plain string) apply.Spec {
				return r.withSecretIn("volumeMounts: [{"+plain+"}]", "1", "volumeMounts: [{name: s, mountPath: /hunter}]")
			}
			first := spec("name: v, mountPath: /a")
			r.apply(first)
			ctx, client := r.run()
			ledger, err := record.Store{Client: client}.Open(ctx, r.live(), record.WithCompanion)
			r.must(err)
			owner := record.Owner{ID: apply.OwnerEntryID, NoUndo: true, WriteOnly: first.WriteOnly, Version: "1"}
			_, err = ledger.RecordWrite(ctx, owner, []record.Claim{{Path: recorded, WriteOnly: true}}, nil, nil)
			r.must(err)
			r.expectPlan(first, apply.PlanResult{})

			r.apply(spec("name: s, mountPath: /b"))
			r.expectEach(container+".volumeMounts[*].mountPath", "/b", "/hunter")
			r.expectHidden("hunter")
		})
	}
}
