package document_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"terraform-provider-farrier/internal/base/document"
)

func decoded(t rapid.TB, text string) any {
	t.Helper()
	value, err := document.VerbatimKeys.Decode(text)
	if err != nil {
		t.Fatalf("%q: %v", text, err)
	}
	return value
}

// edits are each a text, and what it must become when it is rewritten to the value of the second.
var edits = map[string][2]string{
	"beside a merge key": {
		"base: &base {level: info}\nprod:\n  <<: *base\n  tag: 1.10 # why\n  account: 012345670123\n  on: push\n",
		"base: &base {level: info}\nprod:\n  <<: *base\n  tag: 1.10 # why\n  account: 012345670123\n  on: push\n  level: debug\n",
	},
	"an inherited key in braces": {"a: &a {k: 1}\nb: {<<: *a}\n", "a: &a {k: 1}\nb: {<<: *a, k: 2}\n"},
	"inside an inherited map": {
		"a: &a\n  image: {tag: 1.10, on: yes, pull: x}\nb:\n  <<: *a\n",
		"a: &a\n  image: {tag: 1.10, on: yes, pull: x}\nb:\n  <<: *a\n  image:\n    tag: 1.10\n    on: yes\n    pull: z\n",
	},
	"through an alias":              {"a: &a [1.10, x]\nb: *a # same\n", "a: &a [1.10, x]\nb: # same\n- 1.10\n- z\n"},
	"an anchor that nobody uses":    {"a: &a 1\nb: &b !!map\n  k: 1\n", "a: &a 2\nb: &b !!map\n  k: 2\n"},
	"an anchor that is overridden":  {"a: &a {k: 1}\nb: {<<: *a, k: 3}\n", "a: &a {k: 2}\nb: {<<: *a, k: 3}\n"},
	"an anchor with all its users":  {"a: &a {k: 1}\nb: {<<: *a}\nc: *a\n", "a: &a {k: 2}\nb: {<<: *a}\nc: *a\n"},
	"keys that are no strings":      {"on: a\ny: b\n1.10: c\n010: d\n", "on: e\ny: f\n1.10: g\n010: h\n"},
	"a tag":                         {"a: !!str 1 # c\n", "a: 2 # c\n"},
	"quotes":                        {"a: 'x'\nb: \"x\"\n", "a: 'it''s'\nb: \"z\"\n"},
	"strings like other types":      {"a: [x, x, x, x, x, x, x]\n", `a: ["1.10", "no", "12:30", "0o17", "2001-12-14", "", "a,b"]` + "\n"},
	"strings that need no quotes":   {"a: 1\n", "a: 1\nb: 500m\nc: --v=2\nd: system:node:{{Name}}\n"},
	"a key like another type":       {"a: 1\n", "a: 1\n\"<<\": 2\n\"on\": 3\n"},
	"empty values":                  {"a:\nb:   # c\nc: {d: , e: 1}\n", "a: 1\nb: 2   # c\nc: {d: 3 , e: 1}\n"},
	"a map for an empty value":      {"a: # c\nb:\n    k: 1\n", "a: # c\n    k: 1\nb:\n    k: 1\n"},
	"a block scalar":                {"a: | # c\n     x\n     # z\n\nb: 1\n", "a: | # c\n     x\n     # w\n\nb: 1\n"},
	"below a block scalar":          {"a: |+\n  x\n\n# end\n", "a: |+\n  x\n\nb: 1\n# end\n"},
	"lines above a deep comment":    {"a: 1\n    # c\n", "a: \"x\\nz\\n\"\n    # c\n"},
	"scalars of several lines":      {"a: x\n  z # c\nb: \"x\n  z\"\nc: >\n  x\n  z\nd: 1\n", "a: 1 # c\nb: 2\nc: 3\nd: 1\n"},
	"a block scalar at the end":     {"a: 1\nz: |\n  x", "a: 1\nb: 2\nz: |\n  x"},
	"a newline that a scalar needs": {"a: |\n  x\nb: 1", "a: |\n  x\n"},
	"CRLF, a BOM and no newline":    {"\ufeffa: 1\r\nb: 2", "\ufeffa: 3\r\nb: 2\r\nc:\r\n- |\r\n  x\r\n  z\r\n- 1"},
	"tabs and wide characters":      {"é😀:\t{ü: 1,\tk: 2}\t# ñ\n", "é😀:\t{ü: 1,\tk: 3}\t# ñ\n"},
	"markers":                       {"%YAML 1.1\n---\n# c\n---\na: 1\n...\n", "%YAML 1.1\n---\n# c\n---\na: 1\nb: 2\n...\n"},
	"an explicit key":               {"? a\n: 1\n", "? a\n: 2\n"},
	"a row's first key":             {"- a: 1\n  b: 1.10\n", "- b: 1.10\n"},
	"the last entry":                {"a: # c\n  # d\n  - 1\nb:\n- k: 1\n", "a: [] # c\n  # d\nb:\n- {}\n"},
	"a list without indentation":    {"a:\n- 1\n", "a:\n- 1\nb:\n- 2\n"},
	"rows that change places":       {"# a\n- 1.10 # A\n# b\n- {k: 010}\n", "# b\n- {k: 010}\n# a\n- 1.10 # A\n"},
	"a row that moves and changes":  {"- {id: a, t: 1.10, v: 1}\n- b\n", "- b\n- {id: a, t: 1.10, v: 2}\n"},
	"a row that shifts and changes": {"- {id: a, t: 010}\n- {id: b, t: 1.10, v: 1}\n", "- {id: b, t: 1.10, v: 2}\n"},
	"comments between brackets":     {"a: [\n  1, # one\n  # two\n  2, # deux\n  3 # three\n]\n", "a: [\n  1, # one\n  # two\n  3, # three\n  4\n]\n"},
	"only a comment in brackets":    {"a: [ # none\n  ]\n", "a: [ # none\n  1\n  ]\n"},
	"JSON that is emptied":          {"[1]\n", "[ ]\n"},
	"an empty JSON list":            {"[]", `["a"]`},
	"compact JSON":                  {`{"z":2.0,"a":[1e3],"s":"\ud83d\ude00\/"}`, `{"z":2.0,"a":[1e3,{"k":"x","l":[1,2]}],"s":"\ud83d\ude00\/"}`},
	"spaced JSON":                   {`{ "z": 2.0, "a": 1 }`, `{ "a": 1, "b": [1, 2] }`},
	"indented JSON": {
		"{\n\t\"z\" : 2.0,\n\t\"a\" : {}\n}\n",
		"{\n\t\"z\" : 2.0,\n\t\"a\" : {\n\t\t\"k\" : 1\n\t},\n\t\"b\" : [\n\t\t1\n\t]\n}\n",
	},
	"JSON with a row a line": {"[\n    {\"a\": 1.0, \"b\": 2}\n]", "[\n    {\"a\": 1.0, \"b\": 2},\n    {\"a\": 3, \"b\": 4}\n]"},
}

func TestOnlyTheBytesOfWhatChangesDiffer(t *testing.T) {
	for name, edit := range edits {
		if got, err := document.Rewrite(edit[0], decoded(t, edit[1])); got != edit[1] || err != nil {
			t.Errorf("%s: got %q, %v; want %q", name, got, err, edit[1])
		}
	}
}

func TestUndoingAnEditGivesTheOriginal(t *testing.T) {
	for name, edit := range edits {
		got, err := document.Revert(edit[1], decoded(t, edit[0]), edit[0])
		if got != edit[0] || err != nil {
			t.Errorf("%s: got %q, %v; want %q", name, got, err, edit[0])
		}
	}
}

func TestAnEditThatWouldChangeMoreIsRefusedWithoutQuotingTheText(t *testing.T) {
	for _, test := range []struct{ text, value, want string }{
		{"a: &hunter2 {k: hunter2}\nb: *hunter2\n", "{a: {k: 2}, b: {k: hunter2}}", "line 1: the change is under a YAML anchor"},
		{"a: &a {k: hunter2}\nb: {<<: *a}\n", "{a: {k: hunter2, l: 1}, b: {k: hunter2}}", "line 1: the change is under a YAML anchor"},
		{"a: &hunter2 1\nb: *hunter2\n", "{b: 1}", "would remove a YAML anchor"},
		{"- &a 1\n- [*a]\n", "[[1], 1]", "move it behind its aliases"},
		{"a: &a {hunter2: 1}\nb: {<<: *a}\n", "{a: {hunter2: 1}, b: {}}", "line 2: a key that is to go comes from a << merge"},
		{"a: &a {k: 1}\nb: {<<: *a, k: hunter2}\n", "{a: {k: 1}, b: {}}", "comes from a << merge"},
		{"- |\n  hunter2", "[hunter2, 1]", "without a final newline"},
		{"a: ! []\n", "a: [1]", "line 1: its YAML is written in a way that cannot be edited"},
		{"\xff\xfea\x00:\x00 \x001\x00", "a: 2", "UTF-16"},
	} {
		got, err := document.Rewrite(test.text, decoded(t, test.value))
		if err == nil || !strings.Contains(err.Error(), test.want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%q: got %q, %v; want the error %q", test.text, got, err, test.want)
		}
	}
}

func TestDriftIsShownEvenWhereNoEditInPlaceCanHoldIt(t *testing.T) {
	got, err := document.KubectlKeys.RewriteForDisplay("a: &a 1\nb: *a\n", decoded(t, "{a: 2, b: 1}"))
	if want := "a: 2\nb: 1\n"; got != want || err != nil {
		t.Errorf("got %q, %v; want %q", got, err, want)
	}
}

func FuzzAnEditHoldsItsValueOrIsRefused(f *testing.F) {
	for _, edit := range edits {
		f.Add(edit[0], edit[1])
	}
	f.Fuzz(func(t *testing.T, text, other string) {
		value, err := document.VerbatimKeys.Decode(other)
		if err != nil {
			return
		}
		_, _ = document.Revert(text, value, other) // It must not panic.
		if got, err := document.Rewrite(text, value); err == nil && !cmp.Equal(decoded(t, got), value) {
			t.Errorf("%q became %q", text, got)
		}
	})
}

func BenchmarkEditingEveryOtherRow(b *testing.B) {
	for _, test := range []struct {
		name, opening, row, closing string
		rows                        int
	}{
		{"aws-auth of 1,000 rows", "", "- rolearn: arn:aws:iam::012345670123:role/r%d # why\n  username: u\n  groups: [a, b]\n", "", 1000},
		{"900 KB of YAML", "", "- rolearn: arn:aws:iam::012345670123:role/r%d # why\n  username: u\n  groups: [a, b]\n", "", 10500},
		{"900 KB of JSON", "[", `{"rolearn":"arn:aws:iam::012345670123:role/r%d","username":"u","groups":["a","b"]},`, "{}]", 10500},
	} {
		var text strings.Builder
		for i := range test.rows {
			fmt.Fprintf(&text, test.row, i)
		}
		original := test.opening + text.String() + test.closing
		orig, rows := decoded(b, original), decoded(b, original).([]any)
		for i := 0; i < len(rows); i += 2 {
			rows[i].(map[string]any)["username"] = "changed"
		}
		slices.Reverse(rows)
		b.Run(test.name, func(b *testing.B) {
			for b.Loop() {
				edited, err := document.Rewrite(original, rows[len(rows)/4:])
				if err != nil {
					b.Fatal(err)
				}
				if restored, err := document.Revert(edited, orig, original); restored != original {
					b.Fatal("the original is not back:", err)
				}
			}
		})
	}
}
