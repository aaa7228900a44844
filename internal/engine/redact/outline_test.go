package redact_test

import (
	"encoding/json"
	"fmt"
	"testing"

	"terraform-provider-farrier/internal/base/document"
	objectpath "terraform-provider-farrier/internal/engine/path"
	"terraform-provider-farrier/internal/engine/redact"
)

func decode(t *testing.T, text string) map[string]any {
	t.Helper()
	value, err := document.Decode(text)
	if err != nil {
		t.Fatal(err)
	}
	return value.(map[string]any)
}

// This JSON is in users' states.
func TestAnOutlineStoresFieldsAndNamesAndNoOtherKey(t *testing.T) {
	object := decode(t, `{args: [hunter], empty: {}, env: [{name: A, value: hunter}, {name: B}], volumeMounts: [{name: v, mountPath: /hunter}]}`)
	stored, err := json.Marshal(redact.OutlineOf(object))
	if err != nil || string(stored) != `{"args":{},"env":{"A":{"value":{}},"B":{}},"volumeMounts":{}}` {
		t.Fatalf("it stores %s, %v", stored, err)
	}
	var outline redact.Outline
	err = json.Unmarshal(stored, &outline)
	if got := fmt.Sprint(outline.Resolve(object)); err != nil || got != "[args env[name=A].value env[name=B] volumeMounts]" {
		t.Errorf("it reads back as %s, %v", got, err)
	}
}

func TestAListIsSecretAsAWholeWhereNamesDoNotTellItsEntriesApart(t *testing.T) {
	paths := redact.Paths{objectpath.Fields("env").Key(map[string]any{"name": "A"}).Field("value")}
	for text, want := range map[string]string{
		`env: [{name: A, value: hunter}, {name: B}]`: "[env[name=A].value]",
		`env: [{name: A, value: hunter}, {name: A}]`: "[env]",
		`env: [{name: A}]`:                           "[]",
	} {
		if got := fmt.Sprint(paths.FoundIn(decode(t, text))); got != want {
			t.Errorf("%s gives %s, want %s", text, got, want)
		}
	}
}
