package value_test

import (
	"reflect"
	"testing"

	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	tfvalue "terraform-provider-farrier/internal/tf/value"
)

func TestPlainGoSurvivesTheWireAndEqualsOnlyItself(t *testing.T) {
	samples := []any{
		nil, "", "1", true, false, int64(1), int64(9007199254740993), int64(-9223372036854775808), 0.1, 1e300,
		[]any{}, []any{"a", nil}, []any{nil, "a"}, map[string]any{}, map[string]any{"a": nil},
		map[string]any{"a": []any{map[string]any{"b": int64(2)}}}, map[string]any{"a": []any{map[string]any{"b": int64(3)}}},
	}
	for i, sample := range samples {
		encoded, err := tfprotov6.NewDynamicValue(tftypes.DynamicPseudoType, tfvalue.FromGo(sample))
		if err != nil {
			t.Fatal(err)
		}
		value, err := encoded.Unmarshal(tftypes.DynamicPseudoType)
		if back := tfvalue.ToGo(value); err != nil || !reflect.DeepEqual(back, sample) {
			t.Errorf("%#v came back as %#v: %v", sample, back, err)
		}
		for j, other := range samples {
			if tfvalue.Equal(value, tfvalue.FromGo(other)) != (i == j) {
				t.Errorf("Equal is wrong about %#v and %#v", sample, other)
			}
		}
	}
	if unknown := tfvalue.FromGo([]any{tfvalue.Unknown{}}); tfvalue.Equal(unknown, unknown) {
		t.Error("an unknown equals itself")
	}
}
