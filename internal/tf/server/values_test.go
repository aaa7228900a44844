package server

import (
	"encoding/json"
	"flag"
	"log"
	"testing"

	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/hashicorp/terraform-plugin-go/tftypes"
	"pgregory.net/rapid"

	tfvalue "terraform-provider-farrier/internal/tf/value"
)

func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		log.Fatal(err)
	}
	m.Run()
}

func plain(depth int) *rapid.Generator[any] {
	all := []*rapid.Generator[any]{
		rapid.Just[any](nil), rapid.String().AsAny(), rapid.Bool().AsAny(), rapid.Int64().AsAny(), rapid.Float64Range(-1e9, 1e9).AsAny(),
	}
	if depth > 0 {
		all = append(all, rapid.SliceOfN(plain(depth-1), 0, 3).AsAny(), rapid.MapOfN(rapid.String(), plain(depth-1), 0, 3).AsAny())
	}
	return rapid.OneOf(all...)
}

func TestAStoredStateReachesTheWireAsTheSDKWouldReadIt(t *testing.T) {
	layout := newLayout(&tfprotov6.Schema{Block: &tfprotov6.SchemaBlock{
		Attributes: []*tfprotov6.SchemaAttribute{
			Optional("anything", tftypes.DynamicPseudoType, ""), Optional("text", tftypes.String, ""), Optional("added", tftypes.Bool, ""),
			Optional("numbers", tftypes.Map{ElementType: tftypes.List{ElementType: tftypes.Number}}, ""),
		},
		BlockTypes: []*tfprotov6.SchemaNestedBlock{SingleBlock("block", "", Optional("kept", tftypes.String, ""), Optional("added", tftypes.String, ""))},
	}})
	rapid.Check(t, func(t *rapid.T) {
		anything := rapid.MapOfN(rapid.String(), plain(3), 0, 3).Draw(t, "anything")
		stored, err := json.MarshalIndent(map[string]any{
			"anything": map[string]any{"value": anything, "type": tfvalue.FromGo(anything).Type()},
			"text":     rapid.String().Draw(t, "text"),
			"numbers":  rapid.MapOf(rapid.String(), rapid.SliceOf(rapid.Int64())).Draw(t, "numbers"),
			"block":    map[string]any{"kept": "a", "removed": 1},
			"removed":  true,
		}, "", " ")
		if err != nil {
			t.Fatal(err)
		}
		lenient := tfprotov6.UnmarshalOpts{ValueFromJSONOpts: tftypes.ValueFromJSONOpts{IgnoreUndefinedAttributes: true}}
		want, err := tfprotov6.RawState{JSON: stored}.UnmarshalWithOpts(layout.object, lenient)
		if err != nil {
			t.Fatal(err)
		}

		call := &Call{}
		call.State = call.empty(layout)
		load(stored, call)
		got, err := call.encode(call.decode(layout, call.encode(call.State))).Unmarshal(layout.object)
		if err != nil || call.problem != nil || !tfvalue.Equal(got, want) {
			t.Fatalf("%s became %v: %v, %v", stored, got, err, call.problem)
		}
	})
}

func TestAFunctionsResultIsEncodedAsTheSDKWould(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		result := plain(3).Draw(t, "result")
		encoded, err := encodePlain(tftypes.DynamicPseudoType, result)
		if err != nil {
			t.Fatal(err)
		}
		got, err := tfprotov6.DynamicValue{MsgPack: encoded}.Unmarshal(tftypes.DynamicPseudoType)
		if want := tfvalue.FromGo(result); err != nil || !got.Type().Equal(want.Type()) || !tfvalue.Equal(got, want) {
			t.Fatalf("got %v, %v", got, err)
		}
	})
}
