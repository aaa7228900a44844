package apply_test

import (
	"context"
	"errors"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"terraform-provider-farrier/acctest/sandbox"
	"terraform-provider-farrier/internal/engine/apply"
)

func adopting(spec apply.Spec) apply.Spec {
	spec.Adopt = true
	return spec
}

// content is an object without what changes with every write.
func content(live *unstructured.Unstructured) map[string]any {
	live = live.DeepCopy()
	managers := map[string]any{}
	for _, entry := range live.GetManagedFields() {
		managers[entry.Manager] = entry.FieldsV1.GetRawString()
	}
	live.SetManagedFields(nil)
	live.SetResourceVersion("")
	live.SetGeneration(0)
	live.Object["managers"] = managers
	return live.Object
}

func TestSomeoneElsesObjectIsRefusedAndUntouched(t *testing.T) {
	r := newResource(t)
	theirs := cluster.Apply(t, r.expand(configMap, "a: same"))
	_, err := r.try(r.spec(configMap, "a: same"))
	if _, ok := errors.AsType[*apply.ExistsError](err); !ok {
		t.Fatalf("got %v", err)
	}
	r.expectError(err, "adopt = true")
	r.expect("the object", cluster.Get(t, "v1", "ConfigMap", r.ns, "a"), theirs)
}

func TestTwoResourcesOfOneRunCannotShareAnObject(t *testing.T) {
	r := newResource(t)
	ctx, client := r.run()
	_, err := apply.Create(ctx, client, r.spec(configMap, "a: a"))
	r.must(err)
	_, err = apply.Create(ctx, client, r.spec(configMap, "a: a"))
	r.expectError(err, "two resources")
}

func TestEachGeneratedNameIsItsOwnObject(t *testing.T) {
	r := newResource(t)
	spec := r.spec(`{apiVersion: v1, kind: ConfigMap, metadata: {generateName: a-, namespace: NS}}`)
	first, second := r.apply(spec).State.Ref.Name, r.other().apply(spec).State.Ref.Name
	if first == second || !strings.HasPrefix(first, "a-") {
		t.Fatalf("the names are %q and %q", first, second)
	}
	spec.Object["data"] = map[string]any{"a": "a"}
	updated := r.apply(spec).State
	r.expect("the name after an update", updated.Ref.Name, first)

	spec.Owner = updated.Owner
	r.stored = apply.Recover(spec, "").Encode()
	r.destroy()
	left := cluster.List(t, "v1", "ConfigMap", r.ns)
	r.expect("what the destroy of a tainted resource leaves", []any{len(left), left[0].GetName()}, []any{1, second})
}

func TestANewFieldConflictsUnlessForced(t *testing.T) {
	r := newResource(t)
	r.apply(r.spec(configMap, "a: ours"))
	r.edit(`data: {a: theirs, b: theirs}`)
	spec := r.spec(configMap, "a: ours, b: ours")
	_, err := r.try(spec)
	r.expectError(err, `data.b (conflict with "intruder"`, "force_conflicts")
	if strings.Contains(err.Error(), "data.a") {
		t.Errorf("drift was taken for a conflict: %v", err)
	}
	spec.Force = true
	r.apply(spec)
	r.expectLive("data.b", "ours")
}

func TestAnAdoptedObjectGetsBackWhatItHad(t *testing.T) {
	r := newResource(t)
	theirs := cluster.Apply(t, r.expand(deployment, "replicas: 3,", "args: [theirs], env: [{name: A, value: theirs}]"))

	r.apply(adopting(r.spec(deployment, "replicas: 5,", "args: [ours], env: [{name: A, value: ours}, {name: B, value: ours}]")))
	r.expectLive(container+".args", []any{"ours"})
	spec := adopting(r.spec(deployment, "", "args: [again], env: [{name: B, value: ours}]"))
	r.apply(spec)
	r.expectLive("spec.replicas", int64(3))

	r.destroy()
	r.expect("the object", content(r.live()), content(theirs))
}

func TestAnAdoptedSecretsOriginalsStayOutOfItsAnnotationsAndOurState(t *testing.T) {
	r := newResource(t)
	theirs := cluster.Apply(t, r.expand(secret, "data: {a: dGhlaXJzLWE=, b: dGhlaXJzLWI=, c: dGhlaXJzLWM=}"))
	spec := adopting(r.spec(secret, "stringData: {a: ours}"))
	spec.WriteOnly = r.yaml("stringData: {b: hidden, d: hidden}")
	r.apply(spec)
	r.expectLive("data", map[string]any{"a": "b3Vycw==", "b": "aGlkZGVu", "c": "dGhlaXJzLWM=", "d": "aGlkZGVu"})
	r.expectHidden("dGhlaXJz", "aGlkZGVu", "hidden")

	r.destroy()
	r.expect("the object", content(r.live()), content(theirs))
	r.expect("the Secrets", len(cluster.List(t, "v1", "Secret", r.ns)), 1)
}

func TestWhatAdoptCreatedIsDeletedAndWhatItFoundIsNot(t *testing.T) {
	for _, tainted := range []bool{false, true} {
		r := &resource{T: t, ns: cluster.Namespace(t), config: cluster.Config()}
		guest := r.other()
		specs := map[*resource]apply.Spec{r: adopting(r.spec(configMap, "a: a")), guest: adopting(r.spec(configMap, "b: b"))}
		for _, each := range []*resource{r, guest} {
			spec := specs[each]
			if state := each.apply(spec).State; tainted {
				spec.Owner = state.Owner
				each.stored = apply.Recover(spec, state.UID).Encode()
			}
		}
		r.expectLive("data", map[string]any{"a": "a", "b": "b"})
		guest.destroy()
		r.expectLive("data", map[string]any{"a": "a"})
		if r.destroy(); r.live() != nil {
			t.Errorf("the object is still there (tainted: %v)", tainted)
		}
	}
}

func TestAdoptingAnObjectAsItIsLeavesIt(t *testing.T) {
	r := newResource(t)
	before := cluster.Get(t, "v1", "Namespace", "", r.ns)
	r.apply(adopting(r.spec(`{apiVersion: v1, kind: Namespace, metadata: {name: NS}}`)))
	r.destroy()
	r.expect("the namespace", content(r.live()), content(before))
}

func TestTheDestroyOfAnAdoptionWhoseRecordIsLostWarnsAndLeavesTheValues(t *testing.T) {
	for _, lost := range []bool{false, true} {
		r := &resource{T: t, ns: cluster.Namespace(t), config: cluster.Config()}
		cluster.Apply(t, r.expand(configMap, "a: theirs"))
		r.apply(adopting(r.spec(configMap, "a: ours")))
		want := "theirs"
		if lost {
			r.edit(`metadata: {annotations: null}`)
			want = "ours"
		}
		ctx, client := r.run()
		warning, err := apply.Delete(ctx, client, *r.state(), "")
		r.must(err)
		r.expect("whether it warns", warning != "", lost)
		r.expectLive("data.a", want)
	}
}

func TestCreateWaitsForItsNamespace(t *testing.T) {
	r := newResource(t)
	r.ns += "-late"
	mark, done := cluster.Mark(t), make(chan error, 1)
	spec := r.spec(configMap, "a: a")
	go func() {
		_, err := r.try(spec)
		done <- err
	}()
	sandbox.Eventually(t, "a refused create", func() bool { return len(cluster.Since(t, mark).In(r.ns)) > 1 })
	cluster.Apply(t, r.expand(`{apiVersion: v1, kind: Namespace, metadata: {name: NS}}`))
	r.must(<-done)
}

func TestDeleteWaitsForFinalizersAndNamesThem(t *testing.T) {
	r := newResource(t)
	r.apply(r.spec(configMap, "a: a"))
	r.edit(`metadata: {finalizers: [example.com/hold]}`)

	watching := func(run func()) {
		mark := cluster.Mark(t)
		go run()
		sandbox.Eventually(t, "a watch", func() bool {
			return len(cluster.Since(t, mark).In(r.ns).Where(func(request sandbox.Request) bool { return request.Verb == "list" })) > 0
		})
	}
	ctx, client := r.run()
	impatient, giveUp := context.WithCancel(ctx)
	defer giveUp()
	state, done := *r.state(), make(chan error, 1)
	watching(func() { done <- deleteObject(impatient, client, state) })
	giveUp()
	r.expectError(<-done, "finalizers example.com/hold")

	watching(func() { done <- deleteObject(ctx, client, state) })
	r.edit(`metadata: {finalizers: null}`)
	r.must(<-done)
}
