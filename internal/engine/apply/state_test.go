package apply_test

import (
	"bytes"
	"testing"

	"terraform-provider-farrier/internal/engine/apply"
)

func FuzzAStateIsRefusedOrSurvivesBeingStored(f *testing.F) {
	applied := map[string]any{"apiVersion": "v1", "kind": "ConfigMap", "metadata": map[string]any{"name": "a"}, "data": map[string]any{"mode": "one"}}
	f.Add(apply.FromMove(applied, "uid", "Terraform").Encode())
	f.Add([]byte(`{"version":4}`))
	f.Add([]byte(`null`))
	f.Fuzz(func(t *testing.T, encoded []byte) {
		state, err := apply.DecodeState(encoded)
		if err != nil {
			return
		}
		// The first round may respell a number.
		state, err = apply.DecodeState(state.Encode())
		if err != nil {
			t.Fatalf("%s cannot be read once it is stored: %v", encoded, err)
		}
		if again, err := apply.DecodeState(state.Encode()); err != nil || !bytes.Equal(again.Encode(), state.Encode()) {
			t.Fatalf("%s reads back as %s, %v", state.Encode(), again.Encode(), err)
		}
	})
}
