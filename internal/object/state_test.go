package object_test

import (
	"bytes"
	"testing"

	"terraform-provider-farrier/internal/object"
)

func FuzzAStateIsRefusedOrSurvivesBeingStored(f *testing.F) {
	applied := map[string]any{"apiVersion": "v1", "kind": "ConfigMap", "metadata": map[string]any{"name": "a"}, "data": map[string]any{"mode": "one"}}
	f.Add(object.Inherit(applied, "uid", "Terraform").Encode())
	f.Add([]byte(`{"version":4}`))
	f.Add([]byte(`null`))
	f.Fuzz(func(t *testing.T, encoded []byte) {
		state, err := object.DecodeState(encoded)
		if err != nil {
			return
		}
		// The first round may respell a number.
		state, err = object.DecodeState(state.Encode())
		if err != nil {
			t.Fatalf("%s cannot be read once it is stored: %v", encoded, err)
		}
		if again, err := object.DecodeState(state.Encode()); err != nil || !bytes.Equal(again.Encode(), state.Encode()) {
			t.Fatalf("%s reads back as %s, %v", state.Encode(), again.Encode(), err)
		}
	})
}
