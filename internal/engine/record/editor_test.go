package record_test

import (
	"flag"
	"fmt"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	objectpath "terraform-provider-farrier/internal/engine/path"
	"terraform-provider-farrier/internal/engine/record"
)

func row(id string) objectpath.Path { return inText.Key(map[string]any{"id": id}) }

func TestARowThatChangesWhileAnotherIsAddedKeepsItsLayout(t *testing.T) {
	object := map[string]any{"text": "- v: x # why\n  id: a\n- {id: b}\n"}
	err := record.Apply(object, []record.Claim{{Path: row("a").Field("v"), Value: "z"}, {Path: row("c"), Op: record.Present}})
	if want := "- v: z # why\n  id: a\n- {id: b}\n- id: c\n"; err != nil || object["text"] != want {
		t.Errorf("got %q, %v", object["text"], err)
	}
}

func TestClaimsGiveTheSameDocumentsTogetherAsOneByOne(t *testing.T) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		t.Fatal(err)
	}
	inOther := objectpath.Fields("other").Then(objectpath.Step{Kind: objectpath.TextStep, Base64: true})
	choices := []record.Claim{
		{Path: objectpath.Fields("text"), Value: "- id: b # replaced\n"}, {Path: objectpath.Fields("text"), Op: record.Absent}, {Path: inText, Op: record.Absent},
		{Path: inOther.Field("a"), Value: "x"}, {Path: inOther.Field("a"), Op: record.Absent}, {Path: objectpath.Fields("plain"), Value: "x"},
	}
	for _, id := range []string{"a", "b", "c"} {
		nested := row(id).Field("values").Then(objectpath.Step{Kind: objectpath.TextStep}).Field("depth")
		choices = append(choices, record.Claim{Path: row(id), Op: record.Present}, record.Claim{Path: row(id), Op: record.Absent},
			record.Claim{Path: row(id).Field("v"), Value: id}, record.Claim{Path: nested, Value: int64(2)})
	}
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.SampledFrom([]string{"", "# top\n- id: a\n  v: x\n", `[{"id": "c"}, {"id": "a"}]`}).Draw(t, "text")
		claims := rapid.SliceOf(rapid.SampledFrom(choices)).Draw(t, "claims")
		together, allInCompanion := map[string]any{"text": text}, map[string]any{"text": text}
		if err := record.Apply(together, claims); err != nil {
			t.Fatal(err)
		}
		for _, c := range claims {
			if err := record.Apply(allInCompanion, []record.Claim{c}); err != nil {
				t.Fatal(err)
			}
		}
		for _, path := range []objectpath.Path{inText, inOther, objectpath.Fields("plain")} {
			got, _ := path.Get(together)
			if want, _ := path.Get(allInCompanion); !cmp.Equal(got, want) {
				t.Fatalf("%s is %v, not %v", path, got, want)
			}
		}
	})
}

func BenchmarkClaimsOnAThousandRowsOfADocument(b *testing.B) {
	var claims []record.Claim
	for i := range 1000 {
		claims = append(claims, record.Claim{Path: row(fmt.Sprint("role-", i)).Field("v"), Value: "x"})
	}
	for b.Loop() {
		if err := record.Apply(map[string]any{"text": "- id: a\n"}, claims); err != nil {
			b.Fatal(err)
		}
	}
}
