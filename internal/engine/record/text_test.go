package record_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"terraform-provider-farrier/internal/base/document"
	objectpath "terraform-provider-farrier/internal/engine/path"
	"terraform-provider-farrier/internal/engine/record"
)

var inText = objectpath.Fields("text").Then(objectpath.Step{Kind: objectpath.TextStep})

func TestEditingADocumentKeepsTheRestOfItsText(t *testing.T) {
	add, change, remove := record.Claim{Path: row("c"), Op: record.Present}, record.Claim{Path: row("a").Field("v"), Value: "on"}, record.Claim{Path: row("a"), Op: record.Absent}
	for _, c := range []struct {
		edit       record.Claim
		text, want string
	}{
		{add, "", "- id: c\n"},
		{add, "# none yet\n", "# none yet\n- id: c\n"},
		{add, "[]\n", "- id: c\n"},
		{add, "- id:   a  # odd", "- id:   a  # odd\n- id: c"},
		{add, "---\n  - id: a\n\n# end\n", "---\n  - id: a\n  - id: c\n\n# end\n"},
		{add, "\ufeff# top\r\n- id: a\r\n", "\ufeff# top\r\n- id: a\r\n- id: c\r\n"},
		{add, `[{"id":"a"}]`, `[{"id":"a"},{"id":"c"}]`},
		{change, "# one\n- id: a # kept\n  v: x\n\n# two\n- 'id': b\n", "# one\n- id: a # kept\n  v: \"on\"\n\n# two\n- 'id': b\n"},
		{remove, "- id: z\n# one\n- id: a\n# two\n- {id: b}\n", "- id: z\n# one\n# two\n- {id: b}\n"},
		{record.Claim{Path: inText.Field("b").Field("c"), Value: int64(2)}, "a:    1\nb:\n  # why\n  c: 1\n", "a:    1\nb:\n  # why\n  c: 2\n"},
		{record.Claim{Path: inText.Field("b").Field("x"), Value: int64(2)}, "a: &a {x: 1}\nb: *a\n", "a: &a {x: 1}\nb:\n  x: 2\n"},
	} {
		object := map[string]any{"text": c.text}
		if err := record.Apply(object, []record.Claim{c.edit}); err != nil || object["text"] != c.want {
			t.Errorf("%s in %q gives %q, %v; want %q", c.edit, c.text, object["text"], err, c.want)
		}
	}
}

func TestADocumentPastALimitIsRefused(t *testing.T) {
	for want, text := range map[string]string{
		"aliases expand":     "a: &a " + strings.Repeat("a", 1<<19) + "\nb: [" + strings.Repeat("*a,", 40) + "]",
		"nest more than 200": strings.Repeat("[", 1e5),
	} {
		if err := inText.Field("a").Set(map[string]any{"text": text}, "b"); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got the error %v, want one with %q", err, want)
		}
	}
}

func TestTextThatDoesNotParseIsRefusedWithoutQuotingIt(t *testing.T) {
	err := inText.Field("a").Set(map[string]any{"text": "password: [hunter2"}, "b")
	if err == nil || !strings.Contains(err.Error(), "text holds no document") || strings.Contains(err.Error(), "hunter2") {
		t.Errorf("error = %v", err)
	}
}

func FuzzEditingADocumentChangesOnlyItsPath(f *testing.F) {
	for _, seed := range []string{"a: 1\n", "# c\nk: |\n  x\n  # not a comment\nz: 1", "{a: b}", `{"k": 1}`, "<<: {k: 1}\nb: 2\n", "? a\n: b\n", "a: 1\r\n...\r\n"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		decoded, _ := document.VerbatimKeys.Decode(text)
		want, isMap := decoded.(map[string]any)
		if !isMap {
			return
		}
		object := map[string]any{"text": text}
		if err := inText.Field("k").Set(object, "new"); err != nil {
			if !strings.Contains(err.Error(), "cannot be edited in place") || object["text"] != text {
				t.Fatalf("%q became %q, with the error %v", text, object["text"], err)
			}
			return
		}
		want["k"] = "new"
		if got, _ := inText.Get(object); !cmp.Equal(any(want), got) {
			t.Errorf("%q became %q", text, object["text"])
		}
	})
}

func FuzzAStoredPathReadsBackAsItself(f *testing.F) {
	for _, seed := range []string{`["a",{"key":{"port":80,"b":null},"skip":1},"c"]`, `["a",{"text":"base64"},{"entry":[false]}]`, `[{}]`, `[null]`} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, stored string) {
		var first, second objectpath.Path
		if json.Unmarshal([]byte(stored), &first) != nil {
			return
		}
		once := must(json.Marshal(first))
		if err := json.Unmarshal(once, &second); err != nil || string(once) != string(must(json.Marshal(second))) {
			t.Errorf("%s was stored as %s and read back as %s, %v", stored, once, second, err)
		}
	})
}
