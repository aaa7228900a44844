package document_test

import (
	"errors"
	"flag"
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"
	utilyaml "k8s.io/apimachinery/pkg/util/yaml"
	"pgregory.net/rapid"

	"terraform-provider-farrier/internal/base/document"
)

func TestEverySpellingGivesTheSameValue(t *testing.T) {
	const clean = "kind: A\ndata:\n  text: |\n    a/b\n    😀\n  list: [1, true]\n"
	const asJSON = `{"kind": "A", "data": {"text": "a\/b\n\ud83d\ude00\n", "list": [1.0, true]}}`
	want := map[string]any{"kind": "A", "data": map[string]any{"text": "a/b\n😀\n", "list": []any{int64(1), true}}}
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	if err != nil {
		t.Fatal(err)
	}

	for name, text := range map[string]string{
		"clean":               clean,
		"BOM":                 "\ufeff" + clean,
		"BOM after a marker":  "---\n\ufeff" + clean,
		"UTF-16":              utf16,
		"CRLF":                strings.ReplaceAll(clean, "\n", "\r\n"),
		"comments":            "# top\n" + clean + "# end",
		"markers":             "---\n# nothing\n---\n" + clean + "...\n---\n",
		"directive":           "%YAML 1.1\n---\n" + clean,
		"indented":            "  " + strings.ReplaceAll(clean, "\n", "\n  "),
		"flow":                `{kind: A, data: {text: "a/b\n😀\n", list: [1, yes,]}}`,
		"merge key":           "kind: A\n<<: [{kind: B, data: {text: \"a/b\\n😀\\n\", list: [1, on]}}, {data: 2}]",
		"JSON":                asJSON,
		"JSON with BOM, tabs": "\ufeff\t" + strings.ReplaceAll(asJSON, ", ", ",\r\n\t"),
	} {
		got, err := document.Decode(text)
		if diff := cmp.Diff(want, got); err != nil || diff != "" {
			t.Errorf("%s: %v\n%s", name, err, diff)
		}
	}
}

func TestScalarsAreReadAsKubectlReadsThem(t *testing.T) {
	for _, scalar := range strings.Fields(`yes No ON off y n "yes" 'no' true False ~ null 0644 0o644 0x1F 0b11 1_000 089
		+1 -0 1.0 1.10 .5 1e3 1e-3 1e21 9007199254740993 -9223372036854775808 2001-12-14 2001-12-14T21:59:43Z 12:30
		1.2.3 500m 1Gi = {on:_1} {8080:_a} {1.5:_a} !!str_1 !!str_yes !!bool_yes !!int_"3" !!binary_aGk=`) {
		text := "v: " + strings.NewReplacer(":_", ": ", "str_", "str ", "bool_", "bool ", "int_", "int ", "ry_", "ry ").Replace(scalar)
		var want map[string]any
		if err := utilyaml.Unmarshal([]byte(text), &want); err != nil {
			t.Fatalf("%s: %v", text, err)
		}
		got, err := document.Decode(text)
		if diff := cmp.Diff(want, got); err != nil || diff != "" {
			t.Errorf("%s: %v\n%s", text, err, diff)
		}
	}
}

func TestAStreamGivesEachDocument(t *testing.T) {
	want := []any{map[string]any{"a": int64(9007199254740993)}, map[string]any{"b": nil}}
	for _, text := range []string{
		"a: 9007199254740993\n---\n---\nb:\n",
		`{"a": 9007199254740993} {"b": null}`,
		"{\"a\": 9007199254740993}\n---\n{\"b\": null}",
	} {
		got, err := document.DecodeAll(text)
		if diff := cmp.Diff(want, got); err != nil || diff != "" {
			t.Errorf("%q: %v\n%s", text, err, diff)
		}
		if _, err := document.Decode(text); !errors.Is(err, document.ErrSeveral) {
			t.Errorf("%q as one document: %v", text, err)
		}
	}
}

func TestARefusalNamesTheCauseAndQuotesNoValue(t *testing.T) {
	bomb := "a0: &a0 [hunter2, hunter2]\n"
	for i := range 40 {
		bomb += fmt.Sprintf("a%d: &a%[1]d [*a%d, *a%[2]d]\n", i+1, i)
	}
	for _, test := range []struct{ text, want string }{
		{"# hunter2\n---\n", "no YAML or JSON document"},
		{"a: hunter2\nb: 1\na: hunter2", `line 3: the key "a" appears twice`},
		{"1: hunter2\n'1': b", `the key "1" appears twice`},
		{"{\"a\": \"hunter2\",\n\"a\": 1}", `line 2: the key "a" appears twice`},
		{"{\"a\": 1, // hunter2\n\"b\": 2}", "line 1: JSON has no comments"},
		{"{\"a\": 1\n/* hunter2 */}", "line 2: JSON has no comments"},
		{"// hunter2\n{\"a\": 1}", "line 1: JSON has no comments"},
		{"```yaml\na: hunter2\n```", "Markdown fence"},
		{"a:\u00a0hunter2\nb: 1", "no-break spaces"},
		{`{"a": "hunter2"`, "not valid YAML or JSON"},
		{"a: *hunter2", "starts with *"},
		{"a: !hunter2", "starts with !"},
		{"a: !!int hunter2", "not a valid !!int"},
		{"a: !!binary /w==", "not text"},
		{"a:\n\tb: hunter2", "not tabs"},
		{"a: {{ hunter2 }}", "template"},
		{"<<: hunter2", "<< takes a map"},
		{"a: hunter2\xff", "UTF-8"},
		{"a: .inf", "infinite"},
		{"a: 9223372036854775808", "64 bits"},
		{"a: 123456789012345678901234567890", "64 bits"},
		{`{"a": 9223372036854775808}`, "64 bits"},
		{"a: &a [*a]", "nest more than 200"},
		{strings.Repeat("[", 1e6), "nest more than 200"},
		{strings.Repeat("- ", 1e5), "nest more than 200"},
		{bomb, "aliases expand"},
		{strings.Repeat("#", document.MaxBytes+1), "limit is 16 MiB"},
	} {
		_, err := document.Decode(test.text)
		if err == nil || !strings.Contains(err.Error(), test.want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%.40q: got %v, want %q", test.text, err, test.want)
		}
	}
}

func plainValue(depth int) *rapid.Generator[any] {
	text := rapid.OneOf(rapid.String(), rapid.SampledFrom([]string{"yes", "n", "~", "1e3", "0644", "<<", "2001-12-14", "\n a\n", "---", "a\u0085b\u007f\uffff"}))
	choices := []*rapid.Generator[any]{
		text.AsAny(), rapid.Bool().AsAny(), rapid.Int64().AsAny(), rapid.Just[any](nil),
		rapid.Map(rapid.Int32(), func(n int32) any { return float64(n) + 0.25 }),
	}
	if depth > 0 {
		inner := plainValue(depth - 1)
		choices = append(choices, rapid.SliceOfN(inner, 0, 3).AsAny(), rapid.MapOfN(text, inner, 0, 3).AsAny())
	}
	return rapid.OneOf(choices...)
}

func TestWhatIsEncodedDecodesToItself(t *testing.T) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		t.Fatal(err)
	}
	rapid.Check(t, func(t *rapid.T) {
		want := []any{plainValue(3).Draw(t, "value")}
		for _, encode := range []func(any) (string, error){document.EncodeYAML, document.EncodeJSON} {
			text, err := encode(want)
			if err != nil {
				t.Fatal(err)
			}
			// After a comment, JSON is read as YAML too.
			for _, text := range []string{text, "#\n" + text} {
				got, err := document.Decode(text)
				if diff := cmp.Diff(want, got); err != nil || diff != "" {
					t.Fatalf("%q: %v\n%s", text, err, diff)
				}
			}
		}
	})
}

func FuzzDecodedTextIsAlwaysValidJSON(f *testing.F) {
	for _, seed := range []string{"a: &x [1, {b: yes}]\nc: *x\n---\n<<: {d: 1}", `{"a": [1e3, "\ud83d"]} []`, "\xff\xfea\x00", "? [a]\n: b", "]"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		_ = document.CheckLimits(text) // It must end, whatever it says.
		documents, err := document.DecodeAll(text)
		if err != nil {
			return
		}
		if encoded, err := document.EncodeJSON(documents); err != nil || !document.IsJSON(encoded) {
			t.Fatalf("%q gave %q, %v", text, encoded, err)
		}
	})
}
