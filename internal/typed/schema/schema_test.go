package schema_test

import (
	"encoding/json"
	"reflect"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/intstr"
	kubejson "k8s.io/apimachinery/pkg/util/json"

	"terraform-provider-farrier/internal/typed/schema"
)

// machine has one field of each sort that the API's types have.
type machine struct {
	Name       string                       `json:"name"`
	ClusterIPs []string                     `json:"clusterIPs,omitempty"`
	Zones      []string                     `json:"zones,omitempty"`
	Labels     map[string]string            `json:"labels,omitempty"`
	Limits     map[string]resource.Quantity `json:"limits,omitempty"`
	Replicas   *int32                       `json:"replicas,omitempty"`
	Mode       *int32                       `json:"mode,omitempty"`
	Port       intstr.IntOrString           `json:"port,omitempty"`
	CABundle   []byte                       `json:"caBundle,omitempty"`
	Paused     bool                         `json:"paused,omitempty"`
	Mounted    *bool                        `json:"mounted,omitempty"`
	Parts      []part                       `json:"parts,omitempty" patchMergeKey:"name"`
	Rules      []part                       `json:"rules,omitempty"`
	Frame      *frame                       `json:"frame,omitempty"`
}

type part struct {
	Name   string `json:"name"`
	Image  string `json:"image,omitempty"`
	Policy string `json:"policy,omitempty"`
}

type frame struct {
	part  `json:",inline"`
	Size  *int64 `json:"size,omitempty"`
	Parts []part `json:"parts,omitempty" patchMergeKey:"name"`
}

func machineTree() *schema.Field {
	t := &schema.Overrides{}
	t.Add(schema.Singular, "machine.parts", "machine.rules")
	t.Add(schema.Set, "machine.zones")
	t.Add(schema.Decimal, "machine.replicas")
	t.Add(schema.Octal, "machine.mode")
	t.Add(schema.OptionalComputed, "machine.replicas", "part.policy")
	t.Add(schema.KeepIfRemoved, "machine.replicas")
	t.Add(schema.ImpliedDefault(true), "machine.mounted")
	t.Add(schema.Shared, "machine.labels")
	t.Add(schema.Immutable, "machine.frame")
	t.Add(schema.Mutable, "frame.size")
	return t.Reflect(reflect.TypeFor[machine]())
}

// value reads JSON in which "?" is Unknown. An empty text is nil.
func value(t *testing.T, text string) schema.Value {
	t.Helper()
	if text == "" {
		return nil
	}
	var v map[string]any
	if err := kubejson.Unmarshal([]byte(text), &v); err != nil {
		t.Fatal(err)
	}
	return unknowns(v).(schema.Value)
}

func unknowns(v any) any {
	switch v := v.(type) {
	case map[string]any:
		for key, item := range v {
			v[key] = unknowns(item)
		}
	case []any:
		for i, item := range v {
			v[i] = unknowns(item)
		}
	}
	if v == "?" {
		return schema.Unknown
	}
	return v
}

func expect(t *testing.T, got schema.Value, want string) {
	t.Helper()
	if diff := cmp.Diff(value(t, want), got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestEncode(t *testing.T) {
	for name, c := range map[string]struct {
		config, planned, prior, live, want string
		private                            schema.PrivateState
	}{
		"gives each type its JSON": {
			config: `{"cluster_ips": ["a"], "replicas": "2", "mode": "0644", "port": "80", "ca_bundle": "pem", "frame": {"name": "f"}}`,
			want:   `{"clusterIPs": ["a"], "replicas": 2, "mode": 420, "port": 80, "caBundle": "cGVt", "frame": {"name": "f"}}`,
		},
		"sends the zeros that someone wrote": {
			config: `{"name": "", "paused": false, "replicas": "0", "zones": [], "labels": {"a": ""}, "frame": {}}`,
			want:   `{"name": "", "paused": false, "replicas": 0, "zones": [], "labels": {"a": ""}, "frame": {}}`,
		},
		"takes an empty number and a null entry for not set": {
			config: `{"replicas": "", "mode": "", "port": "", "labels": {"a": null}}`, want: `{"labels": {}}`,
		},
		"does not send what was only read back": {
			config: `{"name": "a"}`, planned: `{"name": "a", "replicas": "3"}`, live: `{"replicas": 3}`, want: `{"name": "a"}`,
		},
		"goes on sending a KeepIfRemoved field that is no longer configured": {
			config: `{}`, planned: `{"replicas": "3"}`, live: `{"replicas": 4}`, want: `{"replicas": 4}`,
			private: schema.PrivateState{Written: map[string]bool{"replicas": true}},
		},
		"does not undo a change to a KeepIfRemoved field that came after the plan": {
			config: `{"replicas": "1"}`, planned: `{"replicas": "3"}`, prior: `{"replicas": "3"}`, live: `{"replicas": 4}`, want: `{"replicas": 4}`,
		},
		"sends an implied default to a new object":           {config: `{}`, planned: `{"mounted": true}`, want: `{"mounted": true}`},
		"does not add an implied default to an existing one": {config: `{}`, planned: `{"mounted": true}`, live: `{}`, want: `{}`},
		"keeps the order of a set":                           {config: `{"zones": ["a", "b"]}`, live: `{"zones": ["b", "a"]}`, want: `{"zones": ["b", "a"]}`},
	} {
		t.Run(name, func(t *testing.T) {
			w := schema.Change{Config: value(t, c.config), Planned: value(t, c.planned), Prior: value(t, c.prior), Live: value(t, c.live), Private: c.private}
			if w.Planned == nil {
				w.Planned = w.Config
			}
			got, _, err := machineTree().Encode(w)
			if err != nil {
				t.Fatal(err)
			}
			expect(t, got, c.want)
		})
	}
}

func TestValidateNamesTheArgumentAndNeverItsValue(t *testing.T) {
	var got []string
	for _, problem := range machineTree().Validate(value(t, `{"replicas": "hunter2", "mode": "644", "limits": {"cpu": "hunter2", "gpu": "?"},
		"frame": {"size": 1.5, "parts": [{"name": "a"}, {"name": "?"}, {"name": "?"}, {"name": "a"}]}}`)) {
		got = append(got, problem.Error())
	}
	if diff := cmp.Diff([]string{
		"frame.parts appears twice with the same name (a); keep one",
		"frame.size must be a whole number of at most 64 bits",
		`limits has an entry "cpu" that must be a Kubernetes quantity, such as "250m" or "1Gi"`,
		`mode must be an octal file mode from "0000" to "0777", in quotes and with its leading zero`,
		"replicas must be a whole number",
	}, got); diff != "" {
		t.Error(diff)
	}
}

func TestRefresh(t *testing.T) {
	for name, c := range map[string]struct{ state, live, want string }{
		"keeps the notation of what means the same": {
			`{"limits": {"cpu": "0.5"}, "zones": ["a", "b"], "paused": false, "mounted": true, "mode": ""}`,
			`{"limits": {"cpu": "500m"}, "zones": ["b", "a"], "mode": 420}`, "",
		},
		"leaves out what others add": {
			`{"labels": {"a": "1"}, "part": [{"name": "app"}]}`,
			`{"labels": {"a": "1", "b": "2"}, "parts": [{"name": "sidecar"}, {"name": "app", "image": "i"}], "paused": true}`, "",
		},
		"shows what was changed or removed": {
			`{"labels": {"a": "1", "b": "2"}, "mode": "0644", "mounted": false, "part": [{"name": "gone"}, {"name": "app", "image": "i"}], "frame": {}}`,
			`{"labels": {"a": "9"}, "mode": 256, "parts": [{"name": "app", "image": "j"}]}`,
			`{"labels": {"a": "9"}, "mode": "0400", "mounted": true, "part": [{"name": "app", "image": "j"}]}`,
		},
		"shows what was added to a list that is owned whole": {
			`{"rule": [{"name": "a"}]}`, `{"rules": [{"name": "a", "image": "i"}, {"name": "b"}]}`, `{"rule": [{"name": "a", "image": "i"}, {"name": "b"}]}`,
		},
		"reads back what the server supplies": {`{}`, `{"replicas": 3}`, `{"replicas": "3"}`},
	} {
		t.Run(name, func(t *testing.T) {
			if c.want == "" {
				c.want = c.state
			}
			expect(t, machineTree().Refresh(value(t, c.state), value(t, c.live), schema.PrivateState{}), c.want)
		})
	}
}

func TestWhatAWebhookMadeOfAWriteIsNoDrift(t *testing.T) {
	const sent = `{"part": [{"name": "app", "image": "app"}], "rule": [{"name": "a"}], "frame": {"size": 1}}`
	const stored = `{"parts": [{"name": "app", "image": "mirror/app"}], "rules": [{"name": "a"}, {"name": "injected"}], "frame": {"size": 2}}`
	tree := machineTree()
	kept, err := json.Marshal(schema.PrivateState{Mutations: tree.Mutations(value(t, sent), value(t, stored), schema.PrivateState{})})
	var private schema.PrivateState
	if err != nil || kubejson.Unmarshal(kept, &private) != nil {
		t.Fatalf("the private state %s cannot be kept: %v", kept, err)
	}
	expect(t, tree.Refresh(value(t, sent), value(t, stored), private), sent)

	edited := value(t, stored)
	edited["parts"] = value(t, `{"parts": [{"name": "app", "image": "other"}]}`)["parts"]
	drifted := tree.Refresh(value(t, sent), edited, private)
	expect(t, drifted, `{"part": [{"name": "app", "image": "other"}], "rule": [{"name": "a"}], "frame": {"size": 1}}`)
	// Someone undoes the edit after it has reached the state.
	expect(t, tree.Refresh(drifted, value(t, stored), private), sent)
}

func TestPlanKeepsWhatTheServerSuppliedWithItsEntry(t *testing.T) {
	planned := machineTree().Plan(
		value(t, `{"limits": {"cpu": "500m"}, "part": [{"name": "new"}, {"name": "read"}, {"name": "withdrawn"}]}`),
		value(t, `{"limits": {"cpu": "0.5"}, "replicas": "3", "part": [{"name": "read", "policy": "p"}, {"name": "withdrawn", "policy": "q"}]}`),
		schema.PrivateState{Written: map[string]bool{"replicas": true, "part[withdrawn].policy": true}}, nil)
	expect(t, planned, `{"limits": {"cpu": "0.5"}, "replicas": "3", "mounted": true,
		"part": [{"name": "new", "policy": "?"}, {"name": "read", "policy": "p"}, {"name": "withdrawn", "policy": "?"}]}`)
}

func TestRequiresReplace(t *testing.T) {
	const prior = `{"name": "a", "frame": {"name": "f", "size": 1, "parts": [{"name": "injected"}, {"name": "app"}]}}`
	for name, c := range map[string]struct {
		frame          string
		own, inherited bool
	}{
		"a mutable field": {frame: `{"name": "f", "size": 2, "parts": [{"name": "injected"}, {"name": "app"}]}`},
		"a written zero":  {frame: `{"name": "f", "image": "", "parts": [{"name": "injected"}, {"name": "app"}]}`},
		"a removal":       {frame: `{"name": "f", "parts": [{"name": "app"}]}`, own: true},
		"an addition":     {frame: `{"name": "f", "parts": [{"name": "app", "image": "i"}]}`, own: true, inherited: true},
		"a change":        {frame: `{"name": "g"}`, own: true, inherited: true},
		"an unknown":      {frame: `{"name": "f", "parts": "?"}`, own: true, inherited: true},
	} {
		for inherited, want := range map[bool]bool{false: c.own, true: c.inherited} {
			paths := machineTree().RequiresReplace(value(t, prior), value(t, `{"name": "b", "frame": `+c.frame+`}`), schema.PrivateState{Imported: inherited})
			if got := len(paths) > 0; got != want || got && paths[0].String() != "frame" {
				t.Errorf("%s, inherited %v: replaced %v", name, inherited, paths)
			}
		}
	}
}

func TestWithRemovedHasWhatThePlanRemovesAndCouldRemove(t *testing.T) {
	prior := value(t, `{"labels": {"theirs": "1"}, "limits": {"cpu": "1"}, "replicas": "3", "frame": {}, "part": [{"name": "a", "image": "i"}, {"name": "b"}]}`)
	planned := value(t, `{"limits": {"gpu": "1"}, "part": [{"name": "a"}]}`)
	expect(t, machineTree().WithRemoved(prior, planned, true), `{"limits": {"cpu": "1", "gpu": "1"}, "part": [{"name": "a", "image": "i"}, {"name": "b"}]}`)
	if schema.Get(machineTree().WithRemoved(prior, planned, false), "labels", "theirs") == nil {
		t.Error("a shared field was left although that was not asked for")
	}
}
