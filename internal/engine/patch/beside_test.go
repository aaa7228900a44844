package patch_test

import (
	"encoding/base64"
	"encoding/json"
	"math/rand/v2"
	"net/http"
	"strconv"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"terraform-provider-farrier/acctest/sandbox"
	"terraform-provider-farrier/internal/client/kube"
	"terraform-provider-farrier/internal/client/transport"
	"terraform-provider-farrier/internal/engine/patch"
	"terraform-provider-farrier/internal/engine/record"
)

// ownerUpgrades changes one field of the owner's manifest, and applies that without force.
func (g target) ownerUpgrades(value string, path ...string) {
	g.t.Helper()
	if err := unstructured.SetNestedField(g.manifest, parse("[" + value + "]").([]any)[0], path...); err != nil {
		g.t.Fatal(err)
	}
	if err := g.ownerApplies(); err != nil {
		g.t.Fatalf("the owner's next apply: %v", err)
	}
}

func TestNoPatchMakesTheOwnersNextApplyFail(t *testing.T) {
	for name, c := range map[string]struct {
		patch, subresource, upgrade string
		path                        []string
	}{
		"a value":                  {patch: `{spec: {replicas: 5}}`, upgrade: `7`, path: []string{"spec", "replicas"}},
		"the scale":                {patch: `{spec: {replicas: 5}}`, subresource: "scale", upgrade: `7`, path: []string{"spec", "replicas"}},
		"an entry of a list":       {patch: inPod(`{tolerations: [{key: ours}]}`), upgrade: `[{key: next}]`, path: tolerations},
		"a field that it now sets": {patch: `{metadata: {labels: {tier: ours}}}`, upgrade: `next`, path: []string{"metadata", "labels", "tier"}},
	} {
		t.Run(name, func(t *testing.T) {
			g := newTarget(t, deployment)
			spec := g.spec(c.patch)
			spec.Subresource, spec.MergeLists = c.subresource, map[string][]string{"tolerations": {"key"}}
			state := create(t, spec)
			g.ownerUpgrades(c.upgrade, c.path...)
			g.expect(c.upgrade, c.path...)

			// The repair displaces the new value, and so that is the one to come back.
			state = apply(t, state, spec)
			expectDrift(t, state, spec)
			revert(t, state)
			g.expect(c.upgrade, c.path...)
		})
	}
}

func TestAValueThatTheOwnerHasCaughtUpWithStays(t *testing.T) {
	g := newTarget(t, configMap)
	state := create(t, g.spec(`{data: {mode: fast, added: a}}`))
	g.ownerUpgrades(`{mode: fast, added: a}`, "data")
	revert(t, state)
	g.expect(`{mode: fast, added: a}`, "data")
}

func TestAPlainUpdateComesBackOnlyIfItIsTheOwners(t *testing.T) {
	for _, c := range []struct{ maker, writer, want string }{
		{"operator", "operator", "third"}, {"operator", "kubectl-edit", "second"}, {"velero", "helm", "third"}, {"kubectl-create", "kubectl-set", "third"},
	} {
		g := newTarget(t, configMap)
		write := func(manager, mode string) {
			must(connect().Patch(t.Context(), g.ref, types.MergePatchType, []byte(`{"data": {"mode": "`+mode+`"}}`), kube.WriteOptions{FieldManager: manager}))
		}
		write(c.maker, "second")
		spec := g.spec(`{data: {mode: fast}}`)
		state := create(t, spec)
		write(c.writer, "third")
		revert(t, apply(t, state, spec))
		g.expect(c.want, "data", "mode")
	}
}

func TestARestoredTargetStillGivesBackWhatIsDroppedFromThePatch(t *testing.T) {
	g := newTarget(t, `{apiVersion: v1, kind: ConfigMap, metadata: {}, data: {rows: "- id: theirs\n", password: theirs}}`)
	spec := g.spec(`{data: {rows: [{id: a}, {id: b}]}}`)
	spec.MergeLists, spec.WriteOnly = map[string][]string{"rows": {"id"}}, parse(`{data: {password: ours}}`)
	state := create(t, spec)
	backup := g.companion().GetName()
	cluster.Restore(t, g.get())

	spec.Patch = parse(`{data: {rows: [{id: a}]}}`)
	state = apply(t, state, spec)
	g.expect(`{rows: "- id: theirs\n- id: a\n", password: ours}`, "data")
	revert(t, state)
	g.expect(`{rows: "- id: theirs\n", password: theirs}`, "data")
	g.expect(``, "metadata", "annotations")
	if g.companion() != nil || cluster.Get(t, "v1", "Secret", "default", backup) != nil {
		t.Error("a companion is left")
	}
}

func TestARecordThatARollbackBringsBackStandsInNobodysWay(t *testing.T) {
	g := newTarget(t, configMap)
	dead := create(t, g.spec(`{data: {mode: fast}}`))
	earlier := g.get().GetAnnotations()[record.Annotation]
	revert(t, dead)
	g.edit(`{metadata: {annotations: {` + record.Annotation + `: ` + strconv.Quote(earlier) + `}}, data: {mode: fast}}`)

	spec := g.spec(`{data: {mode: faster}}`)
	state := create(t, spec)
	expectDrift(t, state, spec)
	revert(t, state)
	g.expect(`fast`, "data", "mode")
	g.expect(``, "metadata", "annotations")
}

func TestALivePatchMakesARolledBackRecordItsOwnAgain(t *testing.T) {
	g := newTarget(t, configMap)
	spec := g.spec(`{data: {mode: fast}}`)
	state := create(t, spec)
	stored := g.get().GetAnnotations()[record.Annotation]
	g.edit(`{metadata: {annotations: null}}`)
	g.edit(`{metadata: {annotations: {` + record.Annotation + `: ` + strconv.Quote(stored) + `}}}`)

	expectDrift(t, state, spec, "(record)")
	state = apply(t, state, spec)
	expectDrift(t, state, spec)
	_, err := engine.Apply(t.Context(), connect(), patch.State{}, g.spec(`{data: {mode: other}}`))
	expectError(t, err, "force_conflicts")
}

// busy gives a client before each of whose requests someone else has edited the target.
func (g target) busy(edit func(n int) string) *kube.Client {
	config, n := cluster.Config(), 0
	config.Wrap(func(next http.RoundTripper) http.RoundTripper {
		return transport.RoundTripper(func(request *http.Request) (*http.Response, error) {
			if n++; n > 60 {
				g.t.Fatal("the patch does not land")
			}
			g.edit(edit(n))
			return next.RoundTrip(request)
		})
	})
	return must(kube.New("lab", config))
}

func TestAPatchLandsOnAnObjectThatChangesBetweenAnyTwoRequests(t *testing.T) {
	g := newTarget(t, deployment)
	tick := func(n int) string { return `{metadata: {labels: {tick: "` + strconv.Itoa(n) + `"}}}` }
	spec := g.spec(`{metadata: {annotations: {a/b: "<&>"}}, spec: {replicas: 5, template: {spec: {tolerations: [{key: ours}]}}}}`)
	spec.MergeLists = map[string][]string{"tolerations": {"key"}}
	before := sandbox.Field(g.get(), "spec")

	state := must(engine.Apply(t.Context(), g.busy(tick), patch.State{}, spec)).State
	expectDrift(t, state, spec)
	must(engine.Revert(t.Context(), g.busy(tick), state))
	g.expect(string(must(json.Marshal(before))), "spec")
	g.ownerUpgrades(`9`, "spec", "replicas")
}

func TestAnEditOfTheSameListIsNotLostToAPatch(t *testing.T) {
	g := newTarget(t, deployment)
	spec := g.spec(inPod(`{tolerations: [{key: ours}]}`))
	spec.MergeLists = map[string][]string{"tolerations": {"key"}}
	const edits = 8
	client := g.busy(func(n int) string {
		if n > edits {
			return `{}`
		}
		return inPod(`{tolerations: [{key: edit` + strconv.Itoa(n) + `}]}`)
	})
	must(engine.Apply(t.Context(), client, patch.State{}, spec))
	g.expect(`[{key: edit8}, {key: ours}]`, tolerations...)
}

func TestAValueOf900KBIsPatchedAndGivenBack(t *testing.T) {
	noise := make([]byte, 900_000)
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise)
	var rows strings.Builder
	for i := 0; rows.Len() < 900_000; i++ {
		rows.WriteString("k" + strconv.Itoa(i) + ": \"<" + base64.StdEncoding.EncodeToString(noise[i*9:][:9]) + ">\"\n")
	}
	for name, c := range map[string]struct{ kind, value, patch string }{
		"a document":     {"ConfigMap", rows.String(), `{data: {big: {k7: ours}}}`},
		"a value":        {"ConfigMap", rows.String(), `{data: {big: ours}}`},
		"a random value": {"Secret", base64.StdEncoding.EncodeToString(noise), `{stringData: {big: ours}}`},
	} {
		t.Run(name, func(t *testing.T) {
			g := newTarget(t, `{apiVersion: v1, kind: `+c.kind+`, metadata: {}, data: {big: `+strconv.Quote(c.value)+`}}`)
			spec := g.spec(c.patch)
			state := create(t, spec)
			expectDrift(t, state, spec)
			revert(t, state)
			if sandbox.Field(g.get(), "data", "big") != c.value || g.companion() != nil {
				t.Error("the value is not back, or a companion is left")
			}
		})
	}
}
