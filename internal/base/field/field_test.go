package field_test

import (
	"slices"
	"testing"

	"terraform-provider-farrier/internal/base/field"
)

func TestAPathFindsItsValue(t *testing.T) {
	object := map[string]any{"a": map[string]any{"list": []any{"x", map[string]any{"b.c/d": true}}, "my-key": "y"}}
	for text, want := range map[string]any{
		`a.list[0]`: "x", `.a["list"][1]["b.c/d"]`: true, `a.my-key`: "y", `a.list[2]`: nil, `a.my-key.deeper`: nil, `a[0]`: nil,
	} {
		path, err := field.Parse(text)
		if got := path.Get(object); err != nil || got != want {
			t.Errorf("%s: got %v, %v; want %v", text, got, err, want)
		}
	}
}

func TestWhatIsNoPathIsRefused(t *testing.T) {
	for _, text := range []string{"", "a.", "a..b", "a[*]", "a[-1]", `a["b]`, `a["\q"]`, "{.a}", "a b"} {
		if path, err := field.Parse(text); err == nil {
			t.Errorf("%q was read as %v", text, path)
		}
	}
}

func FuzzAPathSurvivesBeingPrinted(f *testing.F) {
	for _, seed := range []string{`a.b[0]`, `["a.b"]["\""]`, `a[""]`, `a.0`} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if path, err := field.Parse(text); err == nil {
			if again, err := field.Parse(path.String()); err != nil || !slices.Equal(path, again) {
				t.Fatalf("%q became %v, then %v, %v", text, path, again, err)
			}
		}
	})
}

func TestAPatternStandsForEveryEntry(t *testing.T) {
	object := map[string]any{"a": []any{map[string]any{"x": 1, "y": 2}, map[string]any{"z": 3}}}
	for text, want := range map[string][]string{
		"a[*].b": {"a[0].b", "a[1].b"}, "a[*][*]": {"a[0].x", "a[0].y", "a[1].z"}, "b[*].c": nil, `a["*"]`: {`a["*"]`},
	} {
		pattern, err := field.ParsePattern(text)
		var got []string
		for _, path := range pattern.Expand(object) {
			got = append(got, path.String())
		}
		if err != nil || pattern.String() != text || !slices.Equal(got, want) {
			t.Errorf("%s: read as %s, it stands for %q, %v; want %q", text, pattern, got, err, want)
		}
	}
}
