package path_test

import (
	"encoding/base64"
	"errors"
	"strings"
	"testing"

	objectpath "terraform-provider-farrier/internal/engine/path"
)

var (
	text   = objectpath.Step{Kind: objectpath.TextStep}
	file   = objectpath.Fields("file")
	inFile = file.Then(text)
)

func TestAPathNamesAKeyAsItIsWritten(t *testing.T) {
	object := map[string]any{"file": "on: push\ny: 1\n1.10: old\n"}
	for key, value := range map[string]string{"on": "pull", "1.10": "new"} {
		if err := inFile.Field(key).Set(object, value); err != nil {
			t.Fatal(err)
		}
	}
	if want := "on: pull\ny: 1\n1.10: new\n"; object["file"] != want {
		t.Errorf("got %q, want %q", object["file"], want)
	}
}

func TestAnEmptyFileThatIsNamedJSONGetsJSON(t *testing.T) {
	for empty, want := range map[string]string{"": `[{"id":"a"}]`, "[]\n": `[{"id":"a"}]` + "\n"} {
		object := map[string]any{"rows.json": empty}
		row := objectpath.Fields("rows.json").Then(text).Key(map[string]any{"id": "a"})
		if err := row.Field("id").Set(object, "a"); err != nil || object["rows.json"] != want {
			t.Errorf("%q became %q, %v", empty, object["rows.json"], err)
		}
	}
}

func TestUndoTakesSpellingsFromTheOriginalAndKeepsWhatOthersWrote(t *testing.T) {
	row := map[string]any{"id": "a", "account": int64(0o12345670123)}
	for name, test := range map[string]struct {
		original, now, want string
		path                objectpath.Path
		// value is nil for a removal.
		value any
	}{
		"a number": {"tag: 1.10\n", "tag: x\nk: 2.0\n", "tag: 1.10\nk: 2.0\n", inFile.Field("tag"), 1.1},
		"a removed key": {
			"a: 1\n# why\ntag: 1.10 # so\nz: 1\n", "a: 2\n# why\nz: 1\n", "a: 2\n# why\ntag: 1.10 # so\nz: 1\n", inFile.Field("tag"), 1.1,
		},
		"a row, in a list that was indented since": {
			"l:\n- id: b\n- id: a # so\n  account: 012345670123\n", "l:\n  - id: c\n", "l:\n  - id: c\n  - id: a # so\n    account: 012345670123\n",
			inFile.Field("l").Key(map[string]any{"id": "a"}), row,
		},
		"a row, in a list that got brackets since": {
			"l:\n- id: a\n  account: 012345670123\n", "l: [b]\n", "l: [b, {id: a, account: 012345670123}]\n",
			inFile.Field("l").Key(map[string]any{"id": "a"}), row,
		},
		"an inherited key, whose source has changed": {
			"a: &a {k: 1}\nb:\n  <<: *a\n", "a: &a {k: 3}\nb:\n  <<: *a\n  k: 2\n", "a: &a {k: 3}\nb:\n  <<: *a\n", inFile.Field("b").Field("k"), int64(1),
		},
		"a key that is inherited by now": {
			"a: &a {}\nb: {<<: *a}\n", "a: &a {k: 3}\nb: {<<: *a, k: 2}\n", "a: &a {k: 3}\nb: {<<: *a}\n", inFile.Field("b").Field("k"), nil,
		},
		"an alias":                   {"a: &a 1.10\nb: *a\n", "a: &a 1.10\nb: x\nc: 1\n", "a: &a 1.10\nb: *a\nc: 1\n", inFile.Field("b"), 1.1},
		"an alias that has changed":  {"a: &a 1.10\nb: *a\n", "a: &a 2\nb: x\n", "a: &a 2\nb: 1.10\n", inFile.Field("b"), 1.1},
		"a map that was null":        {"a:\nb: 1\n", "a:\n  k: 1\nb: 2\n", "a:\nb: 2\n", inFile.Field("a").Field("k"), nil},
		"a number in JSON":           {`{"v": 2.0}`, `{"v": 3, "w": 1.0}`, `{"v": 2.0, "w": 1.0}`, inFile.Field("v"), int64(2)},
		"a text that became JSON":    {"v: 0x10\n", `{"v": 3, "w": 1}`, `{"v": 16, "w": 1}`, inFile.Field("v"), int64(16)},
		"a text that 0.2.0 encoded":  {"# c\non: 1.10\nk: 1\n", "k: 2\n\"true\": 1.1\n", "# c\non: 1.10\nk: 1\n", inFile.Field("k"), int64(1)},
		"another's equal number":     {"k: 1\ntag: 1.1\n", "k: 2\ntag: 1.10\n", "k: 1\ntag: 1.10\n", inFile.Field("k"), int64(1)},
		"another's deleted comments": {"# c\nz: 1\nk: 1\n", "z: 1\nk: 2\n", "z: 1\nk: 1\n", inFile.Field("k"), int64(1)},
	} {
		editor := objectpath.NewEditor(map[string]any{"file": test.now})
		editor.UseOriginal(file, test.original)
		err := editor.Remove(test.path)
		if test.value != nil {
			err = editor.Set(test.path, test.value)
		}
		if err = errors.Join(err, editor.Close()); err != nil || editor.Object()["file"] != test.want {
			t.Errorf("%s: got %q, %v; want %q", name, editor.Object()["file"], err, test.want)
		}
		if same := text.SameText(test.want, test.original); same != (test.want == test.original) {
			t.Errorf("%s: SameText says %t of the result and the original", name, same)
		}
	}
}

func TestUndoReachesADocumentInADocumentInASecret(t *testing.T) {
	encode := func(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }
	const original = "values: |\n    tag: 1.10 # why\n    k: 1\n"
	values := file.Then(objectpath.Step{Kind: objectpath.TextStep, Base64: true}).Field("values")
	theirs := strings.Replace(original, "k: 1", "k: 2.0", 1)

	editor := objectpath.NewEditor(map[string]any{"file": encode(strings.Replace(theirs, "1.10", "ours", 1))})
	editor.UseOriginal(file, encode(original))
	editor.UseOriginal(values, "tag: 1.10 # why\nk: 1\n")
	err := errors.Join(editor.Set(values.Then(text).Field("tag"), 1.1), editor.Close())
	if got := editor.Object()["file"]; err != nil || got != encode(theirs) {
		t.Errorf("got %q, %v; want %q", got, err, encode(theirs))
	}
}
