package value_test

import (
	"testing"

	"github.com/hashicorp/terraform-plugin-go/tftypes"

	tfvalue "terraform-provider-farrier/internal/tf/value"
)

func TestAnOverlayKeepsTypesAndNullsWhereItCan(t *testing.T) {
	text := func(value any) tftypes.Value { return tftypes.NewValue(tftypes.String, value) }
	list := func(elements ...tftypes.Value) tftypes.Value {
		return tftypes.NewValue(tftypes.List{ElementType: tftypes.String}, elements)
	}
	texts := func(fields map[string]tftypes.Value) tftypes.Value {
		return tftypes.NewValue(tftypes.Map{ElementType: tftypes.String}, fields)
	}
	for name, test := range map[string]struct {
		value, want tftypes.Value
		plain       any
	}{
		"a map that loses a key": {
			value: texts(map[string]tftypes.Value{"a": text("a"), "b": text("b"), "unset": text(nil)}), plain: map[string]any{"a": "new"},
			want: texts(map[string]tftypes.Value{"a": text("new"), "unset": text(nil)}),
		},
		"a list with a null":         {value: list(text(nil), text("a")), plain: []any{"new"}, want: list(text(nil), text("new"))},
		"a list that loses an entry": {value: list(text("a"), text("b")), plain: []any{nil, "b"}, want: list(text(nil), text("b"))},
		"a list that gets it back":   {value: list(text(nil), text("b")), plain: []any{"a", "b"}, want: list(text("a"), text("b"))},
		"a list of mixed types":      {value: list(text("a")), plain: []any{"a", true}, want: tfvalue.FromGo([]any{"a", true})},
	} {
		if got := tfvalue.Overlay(test.value, test.plain); !got.Equal(test.want) {
			t.Errorf("%s: got %v, want %v", name, got, test.want)
		}
	}
}
