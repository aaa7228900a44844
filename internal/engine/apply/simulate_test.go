package apply_test

import (
	"errors"
	"flag"
	"maps"
	"reflect"
	"testing"

	"pgregory.net/rapid"

	"terraform-provider-farrier/acctest/sandbox"
	"terraform-provider-farrier/internal/engine/apply"
)

func TestAnyCustomResourceConvergesInOneWriteAndKeepsWhatOthersAddedToWhatStays(t *testing.T) {
	if err := errors.Join(flag.Set("rapid.seed", "1"), flag.Set("rapid.checks", "40")); err != nil {
		t.Fatal(err)
	}
	r := newResource(t)
	r.defineGadget(anySpec)
	leaves := rapid.MapOfN(rapid.SampledFrom([]string{"a", "b"}), rapid.SampledFrom([]any{"x", "z"}), 0, 2)
	maybeEmpty := rapid.MapOfN(rapid.SampledFrom([]string{"c", "d"}), leaves.AsAny(), 0, 2)
	specs := rapid.MapOfN(rapid.SampledFrom([]string{"e", "f"}), maybeEmpty.AsAny(), 0, 2)
	rapid.Check(t, func(rt *rapid.T) {
		r, name := r.other(), sandbox.Name("g")
		spec := r.spec(`{apiVersion: NS.example.com/v1, kind: Gadget, metadata: {name: %s, namespace: NS}}`, name)
		first := specs.Draw(rt, "first")
		spec.Object["spec"] = first
		_, err := r.try(spec)
		r.must(err)
		theirs := rapid.Bool().Draw(rt, "others add a key")
		if theirs {
			cluster.Patch(t, r.state().Ref.APIVersion, "Gadget", r.ns, name, `{"spec": {"e": {"theirs": "kept"}}}`)
		}

		second, before := specs.Draw(rt, "second"), r.live().GetGeneration()
		spec.Object["spec"] = second
		if _, err := r.try(spec); err != nil {
			rt.Fatal(err, r.live().Object)
		}
		r.expectPlan(spec, apply.PlanResult{})
		want := maps.Clone(second)
		_, had := first["e"]
		_, has := second["e"]
		if theirs && (has || !had) {
			shared := map[string]any{"theirs": "kept"}
			ours, _ := second["e"].(map[string]any)
			maps.Copy(shared, ours)
			want["e"] = shared
		}
		if live := r.live(); !reflect.DeepEqual(live.Object["spec"], want) || live.GetGeneration() > before+1 {
			rt.Fatalf("after %d changes the spec is %v, want %v", live.GetGeneration()-before, live.Object["spec"], want)
		}
	})
}
