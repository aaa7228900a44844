package manifest

import (
	"slices"
	"testing"

	"github.com/hashicorp/terraform-plugin-go/tfprotov6"

	"terraform-provider-farrier/internal/client/kube"
	"terraform-provider-farrier/internal/engine/apply"
	"terraform-provider-farrier/internal/tf/server"
	tfvalue "terraform-provider-farrier/internal/tf/value"
)

func TestAMoveReadsEachProvidersState(t *testing.T) {
	const typed = `{"value": {"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "a"}},
		"type": ["object", {"apiVersion": "string", "kind": "string", "metadata": ["object", {"name": "string"}]}]}`
	for _, test := range []struct {
		source, state string
		ref           kube.Ref
		uid, manager  string
		shown         bool
	}{
		{
			"kubectl_manifest",
			`{"yaml_body": "{apiVersion: v1, kind: ConfigMap, metadata: {name: a, namespace: old}}", "override_namespace": "new", "uid": "1",
			"live_uid": "2", "server_side_apply": true, "field_manager": "ci", "wait_for": [], "timeouts": null, "ignore_fields": ["data"]}`,
			kube.Core("ConfigMap", "new", "a"), "2", "ci", true,
		},
		{
			// Older releases have no field_manager.
			"kubectl_manifest", `{"yaml_body": "{apiVersion: v1, kind: Secret, metadata: {name: a}, stringData: {a: b}}", "uid": "1"}`,
			kube.Core("Secret", "", "a"), "1", "HashiCorp", false,
		},
		{
			"multikubernetes_manifest", `{"cluster": "a", "manifest": ` + typed + `, "field_manager": [{"name": "ci", "force_conflicts": true}]}`,
			kube.Core("Namespace", "", "a"), "", "ci", true,
		},
	} {
		server := server.NewServer(server.Types{Resources: map[string]server.Resource{"farrier_manifest": New()}}, nil)
		response, err := server.MoveResourceState(t.Context(), &tfprotov6.MoveResourceStateRequest{
			TargetTypeName: "farrier_manifest", SourceTypeName: test.source, SourceState: &tfprotov6.RawState{JSON: []byte(test.state)},
		})
		if err != nil || len(response.Diagnostics) > 0 {
			t.Fatalf("%s: %v %+v", test.state, err, response.Diagnostics[0])
		}
		state, err := apply.DecodeState(response.TargetPrivate)
		if err != nil || state.Ref != test.ref || string(state.UID) != test.uid || !slices.Contains(state.FormerManagers, test.manager) {
			t.Errorf("%s gave %+v, %v", test.state, state, err)
		}
		values, err := response.TargetState.Unmarshal(New().Schema().ValueType())
		if shown := !tfvalue.Fields(values)["manifest"].IsNull(); err != nil || shown != test.shown {
			t.Errorf("%s: the plan would show the old manifest: %v, %v", test.state, shown, err)
		}
	}
}
