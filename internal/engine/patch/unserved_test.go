package patch_test

import (
	"testing"

	"terraform-provider-farrier/internal/client/kube"
	"terraform-provider-farrier/internal/engine/patch"
)

func TestAUserWhoMayNotReadCRDsCanSkipAKindThatIsNotInstalled(t *testing.T) {
	client := must(kube.New("lab", cluster.ConfigFor(cluster.User(t).Token)))
	for _, target := range []patch.Target{{Name: "a"}, {Selector: "a=b"}} {
		target.APIVersion, target.Kind = "absent.example.com/v1", "Widget"
		spec := patch.Spec{Target: target, Patch: parse(`{spec: {a: 1}}`), WhenMissing: patch.Skip}
		state := must(engine.Apply(t.Context(), client, patch.State{}, spec)).State
		must(engine.Read(t.Context(), client, state, spec))
		if must(engine.Plan(t.Context(), client, state, spec, false)).Update {
			t.Errorf("%s plans an update", target)
		}
		must(engine.Revert(t.Context(), client, state))
	}
}
