package apply_test

import (
	"flag"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/types"
	"pgregory.net/rapid"

	"terraform-provider-farrier/internal/client/kube"
	"terraform-provider-farrier/internal/engine/apply"
)

func specOf(kind, name, mode string) apply.Spec {
	manifest := kube.Core(kind, "shop", name).Object().Object
	manifest["data"] = map[string]any{"mode": mode, "unset": nil}
	return apply.Spec{Object: manifest}
}

func TestAStateComesBackWholeFromWhatIsStoredBesideAnyAttributes(t *testing.T) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		t.Fatal(err)
	}
	rapid.Check(t, func(t *rapid.T) {
		either := func(label string) string { return rapid.SampledFrom([]string{"a", "b"}).Draw(t, label) }
		draw := func() apply.Spec {
			spec := specOf("ConfigMap", either("name"), either("mode"))
			spec.Adopt, spec.Manager = rapid.Bool().Draw(t, "adopt"), rapid.SampledFrom([]string{"", "ci"}).Draw(t, "manager")
			return spec
		}
		state := apply.Recover(draw(), types.UID(either("uid")))
		if state.Manager = rapid.SampledFrom([]string{"farrier", "ci"}).Draw(t, "manager"); rapid.Bool().Draw(t, "inherited") {
			state = apply.FromMove(state.Applied, state.UID, "Terraform")
		}
		attributes := draw().Attributes()
		attributes.UID, attributes.Owner = types.UID(either("uid")), rapid.SampledFrom([]string{"other", state.Owner}).Draw(t, "owner")

		stored, err := apply.DecodeState(state.WithoutAttributes(attributes).Encode())
		if diff := cmp.Diff(state, stored.WithAttributes(attributes)); err != nil || diff != "" {
			t.Fatal(err, diff)
		}
	})
}

// These digests are in users' annotations, and their states leave them out.
func TestAStateOfFormat2ImpliesTheSameOwnerInEveryRelease(t *testing.T) {
	for kind, owner := range map[string]string{"ConfigMap": "2963bfca52faba610cc3", "Secret": "d4efd6fb749236ca26c1"} {
		spec := specOf(kind, "a", "ZmFzdA==")
		state := apply.State{}.WithAttributes(spec.Attributes())
		if state.Owner != owner {
			t.Errorf("a %s has the owner %s", kind, state.Owner)
		}
	}
}

func TestAPlainStateStoresOnlyItsOwnerAndItsManager(t *testing.T) {
	attributes := specOf("ConfigMap", "a", "fast").Attributes()
	attributes.Owner = "drawn-here"
	if stored := string(apply.State{}.WithAttributes(attributes).WithoutAttributes(attributes).Encode()); stored != `{"version":3,"holder":"drawn-here","manager":"farrier"}` {
		t.Errorf("it stores %s", stored)
	}
}
