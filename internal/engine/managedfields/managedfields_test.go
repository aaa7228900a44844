package managedfields_test

import (
	"encoding/json"
	"testing"

	"github.com/google/go-cmp/cmp"
	kjson "k8s.io/apimachinery/pkg/util/json"

	"terraform-provider-farrier/internal/engine/managedfields"
	objectpath "terraform-provider-farrier/internal/engine/path"
)

func decode[T any](t *testing.T, text string) (value T) {
	t.Helper()
	if err := kjson.Unmarshal([]byte(text), &value); err != nil {
		t.Fatal(err)
	}
	return value
}

func TestCutDividesFieldsAtAPath(t *testing.T) {
	const (
		args  = `"f:args":{}`
		port  = `"f:ports":{".":{},"k:{\"port\":80}":{".":{},"f:name":{},"f:port":{}}}`
		name  = `"f:ports":{".":{},"k:{\"port\":80}":{".":{},"f:name":{}}}`
		other = `"f:ports":{".":{},"k:{\"port\":80}":{".":{},"f:port":{}}}`
	)
	object := decode[map[string]any](t, `{"args":["-v"],"ports":[{"name":"web","port":80}]}`)
	fields := decode[managedfields.Entry](t, `{"fields":{`+args+`,`+port+`}}`).Fields
	web := objectpath.Fields("ports").Key(map[string]any{"name": "web"})
	for title, c := range map[string]struct {
		path         objectpath.Path
		inside, rest string
	}{
		"an entry that the server knows by other keys": {web.Field("name"), name, args + "," + other},
		"a key, which takes its whole entry":           {web.Field("port"), port, args},
		"an entry of an atomic list":                   {objectpath.Fields("args").Then(objectpath.Step{Kind: objectpath.EntryStep, Entry: "-v"}), args, port},
		"a field that is not owned":                    {web.Field("protocol"), "", args + "," + port},
	} {
		inside, rest := managedfields.Cut(fields, object, c.path)
		gotInside, _ := inside.ToJSON()
		gotRest, _ := rest.ToJSON()
		if string(gotInside) != "{"+c.inside+"}" || string(gotRest) != "{"+c.rest+"}" {
			t.Errorf("%s: got %s and %s", title, gotInside, gotRest)
		}
	}
}

func TestAnUnchangedEntryIsSentBackAsItCame(t *testing.T) {
	object := decode[map[string]any](t, `{"metadata":{"managedFields":[
		{"manager":"m","operation":"Update","time":"2026-01-01T00:00:00Z","fieldsType":"FieldsV1","fieldsV1":{"f:a":{},"x:future":{}}}]}}`)
	if diff := cmp.Diff(object, managedfields.With(object, managedfields.Of(object))); diff != "" {
		t.Error(diff)
	}
}

func TestAStoredEntryKeepsItsBytes(t *testing.T) {
	const stored = `{"manager":"m","operation":"Apply","apiVersion":"v1","fields":{"f:ports":{".":{},"k:{\"port\":443}":{},"k:{\"port\":80}":{}}}}`
	if got, err := json.Marshal(decode[managedfields.Entry](t, stored)); err != nil || string(got) != stored {
		t.Errorf("got %s, %v", got, err)
	}
}
