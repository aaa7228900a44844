package patch_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"terraform-provider-farrier/acctest/sandbox"
	"terraform-provider-farrier/internal/base/document"
	"terraform-provider-farrier/internal/client/kube"
	"terraform-provider-farrier/internal/engine/patch"
)

var cluster *sandbox.Sandbox

func TestMain(m *testing.M) { sandbox.Main(m, sandbox.Options{MutatingPolicies: true}, &cluster) }

// engine is shared, as in one run. A test of several runs makes engines of its own.
var engine patch.Engine

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func parse(text string) any { return must(document.Decode(text)) }

// connect gives a client that has seen nothing, as that of a new run has.
func connect() *kube.Client { return must(kube.New("lab", cluster.Config())) }

// target is an object that its owner has made with a server-side apply.
type target struct {
	t        *testing.T
	manifest map[string]any
	ref      kube.Ref
}

func newTarget(t *testing.T, manifest string) target {
	t.Helper()
	object := &unstructured.Unstructured{Object: parse(manifest).(map[string]any)}
	object.SetName(sandbox.Name("target"))
	if object.GetNamespace() == "" && object.GetKind() != "Node" {
		object.SetNamespace("default")
	}
	made := target{t, object.Object, kube.RefOf(object)}
	if err := made.ownerApplies(); err != nil {
		t.Fatal(err)
	}
	return made
}

// ownerApplies does not force, so it fails if somebody else owns a field that it changes.
func (g target) ownerApplies() error {
	_, err := connect().Apply(g.t.Context(), &unstructured.Unstructured{Object: g.manifest}, kube.WriteOptions{FieldManager: "owner"})
	return err
}

func (g target) get() *unstructured.Unstructured {
	return cluster.Get(g.t, g.ref.APIVersion, g.ref.Kind, g.ref.Namespace, g.ref.Name)
}

func (g target) edit(mergePatch string) {
	cluster.Patch(g.t, g.ref.APIVersion, g.ref.Kind, g.ref.Namespace, g.ref.Name, mergePatch)
}

func (g target) spec(content string) patch.Spec {
	spec := patch.Spec{Target: patch.Target{APIVersion: g.ref.APIVersion, Kind: g.ref.Kind, Namespace: g.ref.Namespace, Name: g.ref.Name}}
	if content != "" {
		spec.Patch = parse(content)
	}
	if _, isList := spec.Patch.([]any); isList {
		spec.Type = patch.JSON
	}
	return spec
}

func (g target) expect(want string, path ...string) {
	g.t.Helper()
	var value any
	if want != "" {
		value = parse("[" + want + "]").([]any)[0]
	}
	if diff := cmp.Diff(value, sandbox.Field(g.get(), path...)); diff != "" {
		g.t.Errorf("%s (-want +got):\n%s", strings.Join(path, "."), diff)
	}
}

func (g target) companion() *unstructured.Unstructured {
	namespace := g.ref.Namespace
	if namespace == "" {
		namespace = "kube-system"
	}
	return cluster.Get(g.t, "v1", "Secret", namespace, "farrier-record-"+string(g.get().GetUID()))
}

// content is the object without what the server keeps for itself.
func (g target) content() map[string]any {
	object := g.get()
	object.Object["metadata"] = map[string]any{"labels": object.GetLabels(), "annotations": object.GetAnnotations(), "finalizers": object.GetFinalizers()}
	return object.Object
}

// snapshot is all that a revert must give back.
func (g target) snapshot() map[string]any {
	owners := map[string]any{}
	for _, entry := range g.get().GetManagedFields() {
		owners[fmt.Sprint(entry.Manager, "/", entry.Operation, "/", entry.Subresource)] = parse(string(must(json.Marshal(entry.FieldsV1))))
	}
	return map[string]any{"content": g.content(), "owners": owners, "companion": g.companion() != nil}
}

func (g target) expectAsBefore(before map[string]any) {
	g.t.Helper()
	if diff := cmp.Diff(before, g.snapshot()); diff != "" {
		g.t.Errorf("the object is not as it was (-before +now):\n%s", diff)
	}
}

func apply(t *testing.T, state patch.State, spec patch.Spec) patch.State {
	t.Helper()
	result, err := engine.Apply(t.Context(), connect(), state, spec)
	if err != nil {
		t.Fatal(err)
	}
	return result.State
}

func create(t *testing.T, spec patch.Spec) patch.State {
	t.Helper()
	return apply(t, patch.State{}, spec)
}

func revert(t *testing.T, state patch.State) {
	t.Helper()
	if warnings, err := engine.Revert(t.Context(), connect(), state); err != nil || len(warnings) > 0 {
		t.Fatal(warnings, err)
	}
}

// expectDrift also checks that a plan agrees with the refresh.
func expectDrift(t *testing.T, state patch.State, spec patch.Spec, want ...string) patch.ReadResult {
	t.Helper()
	client, stored := connect(), spec
	stored.WriteOnly = nil
	report, err := engine.Read(t.Context(), client, state, stored)
	if err != nil || !slices.Equal(report.Drift, want) {
		t.Fatalf("drift = %q, %v; want %q", report.Drift, err, want)
	}
	if plan, err := engine.Plan(t.Context(), client, report.State, spec, false); err != nil || plan.Update != (len(want) > 0) {
		t.Fatalf("with drift %q the plan says %+v, %v", want, plan, err)
	}
	return report
}

func expectError(t *testing.T, err error, phrases ...string) {
	t.Helper()
	for _, phrase := range phrases {
		if err == nil || !strings.Contains(err.Error(), phrase) {
			t.Errorf("error = %v; want it to say %q", err, phrase)
		}
	}
}

func members(state patch.State) []string { return slices.Sorted(maps.Keys(state.Patched)) }
