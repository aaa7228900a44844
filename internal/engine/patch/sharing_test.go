package patch_test

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"terraform-provider-farrier/acctest/sandbox"
	"terraform-provider-farrier/internal/client/kube"
	"terraform-provider-farrier/internal/engine/patch"
)

const configMap = `{apiVersion: v1, kind: ConfigMap, metadata: {}, data: {mode: slow, theirs: x}}`

var tolerations = []string{"spec", "template", "spec", "tolerations"}

func TestDriftIsShownBesideOurValuesAndRepairKeepsTheFirstOriginal(t *testing.T) {
	g := newTarget(t, configMap)
	spec := g.spec(`{data: {mode: fast, added: a, theirs: null}}`)
	state := create(t, spec)
	g.edit(`{data: {unrelated: u}}`)
	expectDrift(t, state, spec)

	g.edit(`{data: {mode: edited, added: null, theirs: back}}`)
	report := expectDrift(t, state, spec, "data.added", "data.mode", "data.theirs")
	if diff := cmp.Diff(parse(`{data: {mode: edited, theirs: back}}`), report.Current); diff != "" {
		t.Error(diff)
	}
	state = apply(t, state, spec)
	g.expect(`{mode: fast, added: a, unrelated: u}`, "data")
	revert(t, state)
	g.expect(`{mode: slow, theirs: x, unrelated: u}`, "data")
}

func TestShownDriftMovesNoEntryOfOurs(t *testing.T) {
	g := newTarget(t, deployment)
	spec := g.spec(inApp(`args: [--user, --password], env: [{name: USER, value: u}, {name: PASSWORD, value: p}]`))
	state := create(t, spec)
	g.edit(inApp(`image: app, args: [--first, --user, --password], env: [{name: PASSWORD, value: p}]`))
	const app = "spec.template.spec.containers[name=app]"
	report := expectDrift(t, state, spec, app+".args", app+".env[name=USER].value")
	if diff := cmp.Diff(parse(inApp(`args: [--user, --password, --first], env: [null, {name: PASSWORD, value: p}]`)), report.Current); diff != "" {
		t.Error(diff)
	}
}

func TestAPlainPatchCostsFourRequestsToMakeOneToPlanAndFourToUndo(t *testing.T) {
	g := newTarget(t, configMap)
	spec := g.spec(`{data: {mode: fast}}`)
	var state patch.State
	count := func(want int, run func(client *kube.Client)) {
		t.Helper()
		mark := cluster.Mark(t)
		run(connect())
		if sent := cluster.Since(t, mark).By(kube.UserAgent).In("default"); len(sent) != want {
			t.Errorf("sent %v, want %d requests", sent, want)
		}
	}
	count(4, func(client *kube.Client) {
		must(engine.Plan(t.Context(), client, state, spec, false))
		state = must(engine.Apply(t.Context(), client, state, spec)).State
	})
	count(1, func(*kube.Client) { expectDrift(t, state, spec) })
	count(4, func(*kube.Client) { revert(t, state) })
}

func TestWhatAPlanSawIsNotTrustedAtApply(t *testing.T) {
	g := newTarget(t, configMap)
	spec, client := g.spec(`{data: {mode: slow}}`), connect()
	spec.InSecret = true
	must(engine.Plan(t.Context(), client, patch.State{}, spec, false))
	g.edit(`{data: {mode: meanwhile}}`)
	state := must(engine.Apply(t.Context(), client, patch.State{}, spec)).State
	g.expect(`slow`, "data", "mode")
	revert(t, state)
	g.expect(`meanwhile`, "data", "mode")
}

func TestAPatchWaitsForOneThatIsOnItsWayOut(t *testing.T) {
	g := newTarget(t, configMap)
	run, before := &patch.Engine{ConflictWait: time.Hour}, g.snapshot()
	leaving, done := create(t, g.spec(`{data: {mode: old}}`)), make(chan error)
	var result patch.ApplyResult
	mark := cluster.Mark(t)
	go func() {
		var err error
		result, err = run.Apply(t.Context(), connect(), patch.State{}, g.spec(`{data: {mode: new}}`))
		done <- err
	}()
	sandbox.Eventually(t, "a second attempt", func() bool { return len(cluster.Since(t, mark).By(kube.UserAgent).In("default")) > 2 })
	revert(t, leaving)
	if err := <-done; err != nil {
		t.Fatal(err)
	}
	g.expect(`new`, "data", "mode")
	revert(t, result.State)
	g.expectAsBefore(before)
}

func TestAValueThatTheOwnerHasChangedStays(t *testing.T) {
	g := newTarget(t, deployment)
	spec := g.spec(`{spec: {replicas: 5, template: {spec: {tolerations: [{key: z, value: ours, operator: Equal}]}}}}`)
	spec.MergeLists = map[string][]string{"tolerations": {"key", "effect"}}
	state := create(t, spec)
	g.edit(`{spec: {replicas: 7, template: {spec: {tolerations: [{key: z, value: theirs, operator: Equal}]}}}}`)
	revert(t, state)
	g.expect(`7`, "spec", "replicas")
	g.expect(`[{key: z, value: theirs, operator: Equal}]`, tolerations...)
}

func TestAFieldTakenOutOfThePatchGoesBackToItsOwner(t *testing.T) {
	g := newTarget(t, configMap)
	state := create(t, g.spec(`{data: {mode: fast, added: a}}`))
	apply(t, state, g.spec(`{data: {added: b}}`))
	g.expect(`{mode: slow, theirs: x, added: b}`, "data")
	g.manifest["data"].(map[string]any)["mode"] = "next"
	if err := g.ownerApplies(); err != nil {
		t.Errorf("the owner's next apply: %v", err)
	}
}

func TestARecreatedTargetGetsItsOwnValuesBack(t *testing.T) {
	g := newTarget(t, configMap)
	spec := g.spec(`{data: {mode: fast}}`)
	state := create(t, spec)
	// The copy brings the old record along.
	g.manifest["metadata"].(map[string]any)["annotations"] = sandbox.Field(g.get(), "metadata", "annotations")
	g.manifest["data"] = map[string]any{"mode": "reborn"}
	cluster.Delete(t, "v1", "ConfigMap", "default", g.ref.Name)
	revert(t, state)
	if err := g.ownerApplies(); err != nil {
		t.Fatal(err)
	}
	revert(t, apply(t, expectDrift(t, state, spec, "data.mode").State, spec))
	g.expect(`{mode: reborn}`, "data")
}

func TestAPositionKeepsMeaningTheSameEntry(t *testing.T) {
	g := newTarget(t, deployment)
	spec := g.spec(`[{op: remove, path: /spec/template/spec/tolerations/0}]`)
	state := create(t, spec)
	g.edit(inPod(`{tolerations: [{key: first}, {key: a, operator: Exists}, {key: b}]}`))
	expectDrift(t, state, spec, "spec.template.spec.tolerations[...]")
	state = apply(t, state, spec)
	g.expect(`[{key: first}, {key: b}]`, tolerations...)

	g.edit(`{metadata: {annotations: null}}`)
	expectDrift(t, state, spec, "(record)")
	state = apply(t, state, spec)
	g.expect(`[{key: first}, {key: b}]`, tolerations...)
	revert(t, state)
	g.expect(`[{key: a, operator: Exists}, {key: first}, {key: b}]`, tolerations...)
}

func TestPatchesFromSeveralRunsAtOnceLoseNoWrite(t *testing.T) {
	g := newTarget(t, deployment)
	before, states := g.snapshot(), make([]patch.State, 6)
	together := func(work func(i int, run *patch.Engine) error) {
		var group sync.WaitGroup
		for i := range states {
			group.Go(func() {
				if err := work(i, &patch.Engine{}); err != nil {
					t.Error(err)
				}
			})
		}
		group.Wait()
	}
	together(func(i int, run *patch.Engine) error {
		spec := g.spec(inPod(fmt.Sprintf(`{tolerations: [{key: k%d}], nodeSelector: {k%d: v}}`, i, i)))
		spec.MergeLists, spec.InSecret = map[string][]string{"tolerations": {}}, i%2 == 0
		result, err := run.Apply(t.Context(), connect(), patch.State{}, spec)
		states[i] = result.State
		return err
	})
	if got := sandbox.Field(g.get(), tolerations...).([]any); len(got) != 2+len(states) {
		t.Errorf("tolerations = %v", got)
	}
	together(func(i int, run *patch.Engine) error {
		_, err := run.Revert(t.Context(), connect(), states[i])
		return err
	})
	if diff := cmp.Diff(before["content"], g.content()); diff != "" || g.companion() != nil {
		t.Errorf("companion %v; (-before +now):\n%s", g.companion(), diff)
	}
	g.manifest["spec"].(map[string]any)["template"].(map[string]any)["spec"].(map[string]any)["tolerations"] = parse(`[{key: next}]`)
	if err := g.ownerApplies(); err != nil {
		t.Errorf("the owner's next apply: %v", err)
	}
}

func TestTwoPatchesThatDisagreeGetAnErrorUnlessOneIsForced(t *testing.T) {
	for _, inSecret := range []bool{false, true} {
		g := newTarget(t, configMap)
		first, second := g.spec(`{data: {mode: fast, own: a}}`), g.spec(`{data: {mode: faster}}`)
		first.InSecret = inSecret
		before, state := g.snapshot(), create(t, first)
		result, err := engine.Apply(t.Context(), connect(), patch.State{}, second)
		if expectError(t, err, "data.mode", "force_conflicts"); len(result.State.Patched) > 0 {
			t.Errorf("a refused patch has members %v", result.State.Patched)
		}

		second.Force = true
		forced := create(t, second)
		expectDrift(t, state, first, "data.mode")
		revert(t, state)
		g.expect(`{mode: faster, theirs: x}`, "data")
		revert(t, forced)
		g.expectAsBefore(before)
	}
}

func TestAWholeListConflictsWithAnEntryThatItWouldDrop(t *testing.T) {
	g := newTarget(t, deployment)
	entry := g.spec(inPod(`{tolerations: [{key: z}]}`))
	entry.MergeLists = map[string][]string{"spec.tolerations": {"key"}}
	before, state := g.snapshot(), create(t, entry)
	_, err := engine.Apply(t.Context(), connect(), patch.State{}, g.spec(inPod(`{tolerations: [{key: other}]}`)))
	expectError(t, err, "tolerations[key=z]")

	result := must(engine.Apply(t.Context(), connect(), patch.State{}, g.spec(inPod(`{tolerations: [{key: z}]}`))))
	if len(result.Warnings) != 1 || !strings.Contains(result.Warnings[0].Detail, "merge_lists") {
		t.Errorf("warnings = %v", result.Warnings)
	}
	revert(t, state)
	g.expect(`[{key: z}]`, tolerations...)
	revert(t, result.State)
	g.expectAsBefore(before)
}

func TestTheOriginalComesBackWithTheLastOfTwoIdenticalPatches(t *testing.T) {
	for _, firstOut := range []int{0, 1} {
		g := newTarget(t, configMap)
		spec, before := g.spec(`{data: {mode: fast}}`), g.snapshot()
		states := []patch.State{create(t, spec), must(new(patch.Engine).Apply(t.Context(), connect(), patch.State{}, spec)).State}
		revert(t, states[firstOut])
		expectDrift(t, states[1-firstOut], spec)
		revert(t, states[1-firstOut])
		g.expectAsBefore(before)
	}
}

func TestASelectorsNewcomersAreDriftAndItsLeaversGetTheirValuesBack(t *testing.T) {
	pool := sandbox.Name("pool")
	node := `{apiVersion: v1, kind: Node, metadata: {labels: {pool: ` + pool + `}}}`
	stays, leaves, dies := newTarget(t, node), newTarget(t, node), newTarget(t, node)
	spec := stays.spec(`{metadata: {labels: {tier: gold}}}`)
	spec.Name, spec.Selector = "", "pool="+pool
	state := create(t, spec)

	cluster.Delete(t, "v1", "Node", "", dies.ref.Name)
	state = expectDrift(t, state, spec).State
	joins := newTarget(t, node)
	leaves.edit(`{metadata: {labels: {pool: null}}}`)
	state = expectDrift(t, state, spec, joins.ref.Name+": metadata.labels.tier", leaves.ref.Name+": (no longer selected)").State
	state = apply(t, state, spec)
	leaves.expect(``, "metadata", "labels")
	joins.expect(`gold`, "metadata", "labels", "tier")
	if want := slices.Sorted(slices.Values([]string{stays.ref.Name, joins.ref.Name})); !slices.Equal(members(state), want) {
		t.Errorf("members = %v, want %v", members(state), want)
	}

	spec.Patch = parse(`{metadata: {labels: {pool: other}}}`)
	_, err := engine.Apply(t.Context(), connect(), state, spec)
	expectError(t, err, "out of label_selector")
	revert(t, state)
	stays.expect(``, "metadata", "labels", "tier")
}

func TestANewTargetGivesTheOldOneItsValuesBack(t *testing.T) {
	old, next := newTarget(t, configMap), newTarget(t, configMap)
	before := old.snapshot()
	state := apply(t, create(t, old.spec(`{data: {mode: fast}}`)), next.spec(`{data: {mode: fast}}`))
	old.expectAsBefore(before)
	if _, err := engine.Keep(t.Context(), connect(), state); err != nil {
		t.Fatal(err)
	}
	next.expect(`fast`, "data", "mode")
	next.expect(``, "metadata", "annotations")
}
