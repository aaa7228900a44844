package record

import (
	"testing"

	objectpath "terraform-provider-farrier/internal/engine/path"
)

// Anyone who may annotate an object can write its record, so no text may crash what reads or undoes one.
func FuzzARecordIsRefusedOrCanBeStoredAndUndone(f *testing.F) {
	for _, seed := range []string{
		`{"version":1,"uid":"u","holders":[{"id":"a","claims":[{"path":["data","mode"],"written":"x","original":["theirs"]}]}]}`,
		`{"version":1,"holders":[{"id":"a","salt":"s","claims":[{"path":["list",{"key":{"name":"a"}}],"op":"absent","hidden":true,"original":[{"name":"a"}]}],"containers":[{"path":["list"],"made":true}]}]}`,
		`{"version":1,"holders":[{"id":"a","claims":[{"path":["data","text",{"text":""},"k"],"original":[1]}],"containers":[{"path":["data","text"],"text":"k: 1"}]}]}`,
		`{"version":1,"holders":[null]}`, `{"version":1,"holders":[{"claims":[{"path":[]}]}]}`, `{"version":3}`, `[]`, ``,
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		decoded, err := decode(text)
		if err != nil {
			return
		}
		read, h := decoded.Entries, header{UID: "u"}
		stored := read.encode(h)
		if again, err := decode(stored); err != nil || again.Entries.encode(h) != stored {
			t.Fatalf("%s was stored as %s, which reads back as %s, %v", text, stored, again.Entries.encode(h), err)
		}
		for _, h := range read {
			object := map[string]any{"data": map[string]any{"mode": "ours", "text": "k: 2\n"}, "list": []any{map[string]any{"name": "b"}}}
			_, _ = read.withoutClaims(object) // an error is as good as a result
			_, _ = read.unpatched(object), read.withCurrentOriginals(object)
			for _, c := range h.Claims {
				_, _ = c.String(), h.holds(c, objectpath.NewReader(object))
			}
		}
	})
}
