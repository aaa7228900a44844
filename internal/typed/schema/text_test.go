package schema

import (
	"reflect"
	"strings"
	"testing"
)

var textTree = Tree(
	&Field{Name: "values", JSON: "values", Type: YAMLObject},
	&Field{Name: "affinity", JSON: "affinity", Type: JSONObject},
	&Field{Name: "disks", JSON: "disks", Type: Documents},
	&Field{Name: "timeout", JSON: "timeout", Type: Seconds},
	&Field{Name: "services", JSON: "services", Collection: List, Sorted: true},
	&Field{Name: "paused", JSON: "paused", Type: Bool, OmitZero: true},
)

func textArguments() Value {
	return Value{
		"values": "b: 1\na: {c: true}", "affinity": `{"x": [1]}`, "disks": `{"size": 4, "bus": "sata"}`,
		"timeout": int64(90), "services": []any{"kubelet", "etcd"}, "paused": false,
	}
}

func textObject() map[string]any {
	return map[string]any{
		"values": map[string]any{"a": map[string]any{"c": true}, "b": int64(1)}, "affinity": map[string]any{"x": []any{int64(1)}},
		"disks": `{"size": 4, "bus": "sata"}`, "timeout": "1m30s", "services": []any{"etcd", "kubelet"},
	}
}

func TestTextArgumentsAreSentInTheFormOfTheAPI(t *testing.T) {
	got, _, err := textTree.Encode(Change{Planned: textArguments()})
	if err != nil || !reflect.DeepEqual(got, textObject()) {
		t.Errorf("sent %v (%v)", got, err)
	}
}

func TestAnotherSpellingOnTheServerIsNeitherDriftNorRewritten(t *testing.T) {
	live := textObject()
	live["disks"], live["timeout"], live["services"] = `{"bus":"sata","size":4}`, "90s", []any{"kubelet", "etcd"}
	if got := textTree.Refresh(textArguments(), live, PrivateState{}); !reflect.DeepEqual(got, textArguments()) {
		t.Errorf("refreshed to %v", got)
	}
	if got, _, _ := textTree.Encode(Change{Planned: textArguments(), Live: live}); !reflect.DeepEqual(got, live) {
		t.Errorf("sent %v", got)
	}
}

func TestAnotherSpellingInTheConfigurationPlansNoChange(t *testing.T) {
	config := textArguments()
	config["values"], config["affinity"], config["disks"] = "# note\na:\n  c: true\nb: 1\n", `{"x":[1]}`, "bus: sata\nsize: 4"
	config["services"] = []any{"etcd", "kubelet"}
	if got := textTree.Plan(config, textArguments(), PrivateState{}, nil); !reflect.DeepEqual(got, textArguments()) {
		t.Errorf("planned %v", got)
	}
}

func TestDriftInTextArgumentsIsReadAsText(t *testing.T) {
	live := map[string]any{"values": map[string]any{"b": int64(2)}, "affinity": map[string]any{"y": "z"}, "disks": "{}", "timeout": "2m", "paused": true}
	want := Value{"values": "b: 2\n", "affinity": `{"y":"z"}`, "disks": "{}", "timeout": int64(120), "paused": true}
	if got := textTree.Refresh(textArguments(), live, PrivateState{}); !reflect.DeepEqual(got, want) {
		t.Errorf("refreshed to %v", got)
	}
}

func TestTextThatHoldsNoMapIsRefusedWithoutBeingQuoted(t *testing.T) {
	for _, bad := range []Value{{"values": "- hunter2"}, {"values": "a: [hunter2"}, {"affinity": "a: hunter2"}, {"timeout": int64(-1)}} {
		problems := textTree.Validate(bad)
		if len(problems) != 1 || strings.Contains(problems[0].Error(), "hunter2") {
			t.Errorf("%v gives %v", bad, problems)
		}
	}
}
