package kinds

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	kubejson "k8s.io/apimachinery/pkg/util/json"

	"terraform-provider-farrier/internal/typed/schema"
)

// withSpec gives the arguments of an object with that spec, which is JSON in which "?" is unknown.
func withSpec(t *testing.T, spec string) schema.Value {
	t.Helper()
	var v map[string]any
	if err := kubejson.Unmarshal([]byte(`{"metadata": {"name": "it"}, "spec": `+spec+`}`), &v); err != nil {
		t.Fatal(err)
	}
	markUnknowns(v)
	return v
}

func markUnknowns(v any) {
	switch v := v.(type) {
	case []any:
		for _, item := range v {
			markUnknowns(item)
		}
	case map[string]any:
		for key, item := range v {
			if markUnknowns(item); item == "?" {
				v[key] = schema.Unknown
			}
		}
	}
}

// created gives the state, the manifest and the private state of a new object, on a server that adds nothing.
func created(t *testing.T, kind *Kind, config schema.Value) (state schema.Value, manifest map[string]any, private schema.PrivateState) {
	t.Helper()
	planned := kind.Plan(config, nil, schema.PrivateState{}, nil)
	manifest, written, err := kind.Manifest(schema.Change{Planned: planned, Config: config})
	if err != nil {
		t.Fatal(err)
	}
	stored, err := json.Marshal(written)
	if err != nil || json.Unmarshal(stored, &private) != nil {
		t.Fatalf("the private state %s cannot be kept: %v", stored, err)
	}
	return kind.Schema().ResolveUnknowns(planned, manifest), manifest, private
}

func TestAJobGetsTheLimitsThatKubernetesWouldGiveIt(t *testing.T) {
	for spec, want := range map[string][]any{
		`{}`:                 {int64(1), int64(6)},
		`{"parallelism": 3}`: {nil, int64(6)},
		`{"parallelism": 3, "completion_mode": "Indexed"}`:             {int64(1), int64(6)},
		`{"backoff_limit_per_index": 2, "completion_mode": "Indexed"}`: {int64(1), nil},
		`{"backoff_limit_per_index": 0}`:                               {int64(1), int64(6)},
	} {
		_, manifest, _ := created(t, Named("job_v1"), withSpec(t, spec))
		got := []any{schema.Get(manifest, "spec", "completions"), schema.Get(manifest, "spec", "backoffLimit")}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("completions and backoffLimit of %s:\n%s", spec, diff)
		}
	}
}

func TestOnlyAChoiceThatTheServerCannotUndoReplacesWhenItIsRemoved(t *testing.T) {
	for _, c := range []struct{ kind, before, after, want string }{
		{"service_v1", `{"cluster_ip": "None"}`, `{}`, "[spec.cluster_ip]"},
		{"service_v1", `{"cluster_ip": "None", "cluster_ips": ["None"]}`, `{}`, "[spec.cluster_ip spec.cluster_ips]"},
		{"service_v1", `{"cluster_ip": "None"}`, `{"type": "ExternalName"}`, "[]"},
		{"service_v1", `{"cluster_ip": "None", "cluster_ips": ["None"]}`, `{"cluster_ips": ["None"]}`, "[]"},
		{"service_v1", `{"cluster_ip": "10.0.0.9"}`, `{}`, "[]"},
		{"stateful_set_v1", `{"pod_management_policy": "Parallel"}`, `{}`, "[spec.pod_management_policy]"},
		{"stateful_set_v1", `{"pod_management_policy": "OrderedReady"}`, `{}`, "[]"},
		{"job_v1", `{"completion_mode": "Indexed"}`, `{}`, "[spec.completion_mode]"},
		{"job_v1", `{"completions": 1}`, `{}`, "[]"},
		{"job_v1", `{"parallelism": 3}`, `{}`, "[]"},
		{"job_v1", `{}`, `{"parallelism": 3}`, "[]"},
		{"job_v1", `{}`, `{"parallelism": "?"}`, "[]"},
	} {
		state, _, private := created(t, Named(c.kind), withSpec(t, c.before))
		if got := fmt.Sprint(Named(c.kind).RequiresReplace(withSpec(t, c.after), state, private)); got != c.want {
			t.Errorf("%s from %s to %s replaces %s, not %s", c.kind, c.before, c.after, got, c.want)
		}
	}
}

func TestAHeadlessServiceOfTheEarlierReleaseIsReplacedOnlyIfNoneWasConfigured(t *testing.T) {
	prior := withSpec(t, `{"cluster_ip": "None", "cluster_ips": ["None"]}`)
	prior["metadata"].(schema.Value)["namespace"] = "default"
	for stored, want := range map[string]string{
		`{"written": {"spec.cluster_ip": true}}`:                           "[spec.cluster_ip]",
		`{"written": {"spec.cluster_ip": true, "spec.cluster_ips": true}}`: "[]",
		`{"inherited": true}`:                                              "[]",
	} {
		var private schema.PrivateState
		if err := json.Unmarshal([]byte(stored), &private); err != nil {
			t.Fatal(err)
		}
		if got := fmt.Sprint(Named("service_v1").RequiresReplace(withSpec(t, `{}`), prior, private)); got != want {
			t.Errorf("with %s it replaces %s, not %s", stored, got, want)
		}
	}
}

func TestAKeptValueIsUnknownWhileItsEntryOrItsClusterIs(t *testing.T) {
	const container = `{"template": {"spec": {"container": [{"name": %q, "security_context": {%s}}]}}}`
	prior := withSpec(t, fmt.Sprintf(container, "app", `"run_as_non_root": false`))
	elsewhere := func(*schema.Field) bool { return true }
	for _, c := range []struct {
		name      string
		mayChange func(*schema.Field) bool
		want      any
	}{{"app", nil, false}, {"other", nil, nil}, {"?", nil, schema.Unknown}, {"app", elsewhere, schema.Unknown}} {
		planned := Named("deployment_v1").Plan(withSpec(t, fmt.Sprintf(container, c.name, "")), prior, schema.PrivateState{}, c.mayChange)
		containers, _ := schema.Get(planned, "spec", "template", "spec", "container").([]any)
		if got := schema.Get(containers[0], "security_context", "run_as_non_root"); got != c.want {
			t.Errorf("container %s plans %v, not %v", c.name, got, c.want)
		}
	}
}

func TestAValueThatOnlyTheStateHasIsNeitherDriftNorSent(t *testing.T) {
	kind := Named("deployment_v1")
	config := withSpec(t, `{"template": {"spec": {}}}`)
	state, live, _ := created(t, kind, config)
	schema.Get(state, "spec", "template", "spec").(schema.Value)["automount_service_account_token"] = true

	if kind.Schema().Drifted(state, live, schema.PrivateState{}) {
		t.Error("it is drift")
	}
	manifest, private, err := kind.Manifest(schema.Change{Planned: kind.Plan(config, state, schema.PrivateState{}, nil), Config: config, Prior: state, Live: live})
	if diff := cmp.Diff(schema.Get(live, "spec", "template"), schema.Get(manifest, "spec", "template")); err != nil || diff != "" {
		t.Errorf("the template changes: %v\n%s", err, diff)
	}
	if diff := cmp.Diff(state, kind.Plan(config, state, private, nil)); diff != "" {
		t.Errorf("the next plan is not empty:\n%s", diff)
	}
}

func TestEveryListThatCarriesValuesOverKnowsItsEntries(t *testing.T) {
	var walk func(f *schema.Field, path, byPosition string)
	walk = func(f *schema.Field, path, byPosition string) {
		if byPosition != "" && (f.Mode == schema.OptionalComputed || f.LegacyDefault != nil) {
			t.Errorf("%s would stay at its position in %s; give that list IdentifiedBy", path, byPosition)
		}
		// Reordering an immutable list makes a new object.
		if f.Collection != schema.Single && f.Keys == nil && f.Mutability != schema.Immutable {
			byPosition = path
		}
		for _, child := range f.Fields {
			walk(child, strings.Join([]string{path, child.Name}, "."), byPosition)
		}
	}
	for _, kind := range All() {
		walk(kind.Schema(), kind.Names[0], "")
	}
}
