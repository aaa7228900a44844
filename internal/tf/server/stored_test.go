package server

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	tfvalue "terraform-provider-farrier/internal/tf/value"
)

var storedLayout = newLayout(Schema("", []*tfprotov6.SchemaAttribute{
	Optional("any", tftypes.DynamicPseudoType, ""),
	Optional("text", tftypes.String, ""),
	Optional("names", tftypes.List{ElementType: tftypes.String}, ""),
}))

func randomJSON(random *rand.Rand, depth int) any {
	scalars := []any{nil, "", "null", "<a>", true, int64(9007199254740993), int64(-1), 0.1}
	switch choice := random.IntN(3); {
	case depth == 0, choice == 0:
		return scalars[random.IntN(len(scalars))]
	case choice == 1:
		list := []any{}
		for range random.IntN(3) {
			list = append(list, randomJSON(random, depth-1))
		}
		return list
	}
	object := map[string]any{}
	for i := range random.IntN(3) {
		object[fmt.Sprint("key", i)] = randomJSON(random, depth-1)
	}
	return object
}

func TestLoadingWhatWasStoredUndoesAnyChange(t *testing.T) {
	random, call := rand.New(rand.NewPCG(1, 2)), &Call{}
	randomState := func() *Values {
		state := call.empty(storedLayout)
		state.Set("any", tfvalue.FromGo(randomJSON(random, 3)))
		state.SetStringOrNull("text", []string{"", "a", "b"}[random.IntN(3)])
		state.Set("names", tfvalue.StringList([]string{"a", "b"}[:random.IntN(3)]))
		return state
	}
	for range 500 {
		before, after := randomState(), randomState()
		encoded, err := json.Marshal(before.StoreUnlike(after))
		var stored Stored
		if err != nil || json.Unmarshal(encoded, &stored) != nil {
			t.Fatalf("cannot keep %s: %v", encoded, err)
		}
		after.Load(stored)
		if !after.Same(before) || call.problem != nil {
			t.Fatalf("%s gives %v, want %v: %v", encoded, after.Get("any"), before.Get("any"), call.problem)
		}
	}
}

func TestAnUnknownTakesThePriorValueInItsPlaceOrNull(t *testing.T) {
	call := &Call{}
	prior, planned := call.empty(storedLayout), call.empty(storedLayout)
	prior.SetString("text", "was")
	prior.Set("names", tfvalue.StringList([]string{"a", "b"}))
	unknown := tftypes.NewValue(tftypes.String, tftypes.UnknownValue)
	planned.SetUnknown("any", "text")
	planned.Set("names", tftypes.NewValue(planned.Type("names"), []tftypes.Value{tfvalue.FromGo("new"), unknown, unknown}))

	planned.ResolveUnknowns(prior)
	got := fmt.Sprint([]any{tfvalue.ToGo(planned.Get("any")), planned.String("text"), tfvalue.ToGo(planned.Get("names"))})
	if want := "[<nil> was [new b <nil>]]"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
