package server

import (
	"testing"

	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/hashicorp/terraform-plugin-go/tftypes"
)

func TestADynamicAttributeDecodesAsTheSDKDecodesIt(t *testing.T) {
	for _, stored := range []string{
		`null`,
		`{"value": null, "type": "string"}`,
		`{"value": "null", "type": "string"}`,
		`{"type": "number", "value": 9007199254740993}`,
		`{"value": {"a": null, "b": [1, "x"]}, "type": ["object", {"a": "dynamic", "b": ["tuple", ["number", "string"]]}]}`,
		`{"value": {"a": ["x"], "b": []}, "type": ["map", ["list", "string"]]}`,
	} {
		want, err := tfprotov6.RawState{JSON: []byte(stored)}.Unmarshal(tftypes.DynamicPseudoType)
		if err != nil {
			t.Fatal(err)
		}
		encoded, err := encodeStored(tftypes.DynamicPseudoType, []byte(stored))
		if err != nil {
			t.Fatal(err)
		}
		ours, err := decodeAttribute(tftypes.DynamicPseudoType, encoded)
		theirs, _ := tfprotov6.DynamicValue{MsgPack: encoded}.Unmarshal(tftypes.DynamicPseudoType)
		if err != nil || !ours.Equal(want) || !theirs.Equal(want) {
			t.Errorf("%s: got %v and %v: %v", stored, ours, theirs, err)
		}
	}

	for _, kind := range []tftypes.Type{tftypes.DynamicPseudoType, tftypes.String} {
		unknown, _ := tfprotov6.NewDynamicValue(tftypes.DynamicPseudoType, tftypes.NewValue(kind, tftypes.UnknownValue))
		if value, err := decodeAttribute(tftypes.DynamicPseudoType, unknown.MsgPack); err != nil || value.IsKnown() {
			t.Errorf("an unknown %s became %v: %v", kind, value, err)
		}
	}
}
