package between_test

import (
	"fmt"
	"strings"
	"testing"

	"terraform-provider-farrier/internal/client/kube"
	"terraform-provider-farrier/internal/engine/patch"
	"terraform-provider-farrier/internal/run"
)

// This suite's cluster serves no policies, like one that has lost its flags since the patch was applied.
func TestAPolicyThatCannotBeDeletedIsNamed(t *testing.T) {
	t.Parallel()
	client, err := kube.New("lab", cluster.Config())
	if err != nil {
		t.Fatal(err)
	}
	expectNamed := func(warnings []run.Warning, err error) {
		t.Helper()
		if err != nil || !strings.Contains(fmt.Sprint(warnings), "mutatingadmissionpolicy farrier-patch-a-b") {
			t.Errorf("the warnings are %v; error: %v", warnings, err)
		}
	}
	var engine patch.Engine
	target := patch.Target{APIVersion: "v1", Kind: "ConfigMap", Namespace: cluster.Namespace(t), Selector: "app"}
	state := patch.State{OwnerID: "a-b", Target: target, Enforcement: patch.Enforcement{On: true}}
	expectNamed(engine.Revert(t.Context(), client, state))
	expectNamed(engine.Keep(t.Context(), client, state))
	result, err := engine.Apply(t.Context(), client, state, patch.Spec{Target: target, Patch: map[string]any{}})
	expectNamed(result.Warnings, err)
}
