package field_test

import (
	"slices"
	"testing"

	"terraform-provider-farrier/internal/field"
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
