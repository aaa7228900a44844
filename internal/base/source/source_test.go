package source_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"terraform-provider-farrier/internal/base/document"
	"terraform-provider-farrier/internal/base/source"
)

// secret stands wherever a value could leak into an error.
const secret = "hunter2"

const pod = "apiVersion: v1\nkind: Pod\n"

const jsonPod = `{"apiVersion": "v1", "kind": "Pod"}`

type files = map[string]string

// inFolder makes the working directory a new folder with these files. The text "-> target" makes a link.
func inFolder(t *testing.T, tree files) {
	t.Helper()
	t.Chdir(t.TempDir())
	for name, text := range tree {
		must(t, os.MkdirAll(filepath.Dir(name), 0o700))
		if target, isLink := strings.CutPrefix(text, "-> "); isLink {
			must(t, os.Symlink(target, name))
		} else {
			must(t, os.WriteFile(name, []byte(text), 0o600))
		}
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantPlaces(t *testing.T, documents []source.Document, err error, want ...string) {
	t.Helper()
	must(t, err)
	var got []string
	for _, found := range documents {
		got = append(got, found.Place)
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func wantError(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), secret) {
		t.Errorf("got the error %v, want %q and no secret", err, want)
	}
}

func TestContentGivesEachObjectItsPlace(t *testing.T) {
	object := map[string]any{"apiVersion": "v1", "kind": "Pod"}
	list := map[string]any{"apiVersion": "v1", "kind": "List", "items": []any{object, object}}
	for _, test := range []struct {
		value any
		want  []string
	}{
		{"---\n# comment\n" + pod + "---\n---\n\n" + pod, []string{"c, line 3", "c, line 8"}},
		{"\ufeff\r\n" + jsonPod + "\r\n\r\n" + jsonPod + jsonPod, []string{"c, line 2", "c, line 4", "c, line 4"}},
		{jsonPod + "\n---\n" + jsonPod, []string{"c, line 1", "c, line 3"}},
		{object, []string{"c"}},
		{[]any{object, nil, "\n" + pod, list}, []string{"c[0]", "c[2], line 2", "c[3], item 1", "c[3], item 2"}},
		{"# nothing\n---\n", nil},
		{[]any{}, nil},
	} {
		documents, err := source.Content("c", test.value)
		wantPlaces(t, documents, err, test.want...)
	}
}

func TestABadDocumentIsNamedByItsLineAndNotQuoted(t *testing.T) {
	for text, want := range map[string]string{
		pod + "---\n" + secret:                              "a.yaml:4: a manifest is a map",
		pod + "---\nkind: Secret\ndata: " + secret:          "a.yaml:4: apiVersion is missing",
		pod + "data: *" + secret:                            "a.yaml: line 3: not valid YAML or JSON: an alias",
		pod + "data: " + secret + ": b":                     "a.yaml: not valid YAML or JSON: line 3",
		"apiVersion: v1\nkind: List\nitems: [a]":            "a.yaml:1: item 1: a manifest is a map",
		strings.Repeat(jsonPod+"\n", 4) + `{"a": ` + secret: "a.yaml: line 5: the document that starts here is not valid JSON",
	} {
		inFolder(t, files{"a.yaml": text})
		_, err := source.Files([]string{"a.yaml"})
		wantError(t, err, want)
	}
}

func TestReadingStopsAtTheLimitOnObjects(t *testing.T) {
	for _, one := range []string{pod + "---\n", jsonPod} {
		full := strings.Repeat(one, source.MaxObjects)
		if documents, err := source.Content("c", full); len(documents) != source.MaxObjects {
			t.Errorf("got %d objects: %v", len(documents), err)
		}
		// The syntax error at the end is never reached.
		for _, value := range []any{full + one + one + "{{", []any{full, one}} {
			_, err := source.Content("c", value)
			wantError(t, err, "more than 2000 objects")
		}
	}
}

func TestAliasesCountTowardsTheSizeOfTheWholeInput(t *testing.T) {
	text := fmt.Sprintf("%sa: &a %s\nb: [%s]", pod, strings.Repeat("x", 100<<10), strings.Repeat("*a,", 150))
	_, err := source.Content("c", []any{text, text, text})
	wantError(t, err, "c[2], line 1: the input is larger than 32 MiB")
}

func FuzzContent(f *testing.F) {
	for _, seed := range []string{pod, jsonPod + jsonPod, jsonPod + "{", "a: &a [*a]", "a: *b", "{apiVersion: v1, kind: PodList, items: [{}]}"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		documents, err := source.Content("c", text)
		if err != nil && (len(documents) > 0 || !strings.HasPrefix(err.Error(), "c")) {
			t.Fatalf("got %d objects with the error %v", len(documents), err)
		}
		for _, found := range documents {
			must(t, document.CheckManifest(found.Object))
			again, err := source.Content("c", found.Object)
			wantPlaces(t, again, err, "c")
		}
	})
}
