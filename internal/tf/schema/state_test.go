package schema

import (
	"testing"

	"terraform-provider-farrier/internal/typed/kinds"
)

func FuzzAnyStoredStateCanBeMovedAndHandedOn(f *testing.F) {
	for _, seed := range []string{
		`{"metadata": [{"name": "a", "labels": {}}], "spec": [{"replicas": "1", "template": [{"spec": [{"container": [{"name": "a"}]}]}]}]}`,
		`{"metadata": {"name": 1}, "spec": [null, 2], "id": []}`, `null`, `[`,
	} {
		f.Add([]byte(seed))
	}
	kind := kinds.Named("deployment_v1")
	f.Fuzz(func(t *testing.T, stored []byte) {
		state, err := ParseState(stored)
		if err != nil {
			return
		}
		moved := kind.Move(state.Of(kind.Schema()))
		for _, field := range kind.Schema().Fields {
			if len(encode(field, moved[field.Name])) == 0 {
				t.Fatalf("%s gave nothing for %s", stored, field.Name)
			}
		}
	})
}
