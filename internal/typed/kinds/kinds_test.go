package kinds

import (
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"terraform-provider-farrier/internal/typed/schema"
)

var update = flag.Bool("update", false, "rewrite testdata/schema.txt")

func TestEveryRowOfTheTableNamesARealField(t *testing.T) {
	usual, watched, unmet := overrides, &schema.Overrides{}, map[string]bool{}
	for target, options := range usual().Options {
		unmet[target] = true
		watched.Add(schema.Edit(func(f *schema.Field) { delete(unmet, target); *f = *f.With("", options...) }), target)
	}
	t.Cleanup(func() { overrides = usual })
	overrides = func() *schema.Overrides { return watched }
	for _, kind := range All() {
		kind.arguments()
	}
	if len(unmet) > 0 {
		t.Errorf("no kind has %v", unmet)
	}
}

func TestWhatAUserSeesFirstIsDescribed(t *testing.T) {
	for _, kind := range All() {
		for _, top := range kind.Schema().Fields {
			if top.Description == "" {
				t.Errorf("%s.%s has no description", kind.Names[0], top.Name)
			}
		}
	}
}

// Arguments come from k8s.io/api, so an upgrade of it can change them. Such a change has to be looked at: a new field
// of a pod slows every plan, and a renamed one breaks configurations.
func TestArgumentsAreThoseOfTheSnapshot(t *testing.T) {
	const path = "testdata/schema.txt"
	s := snapshot{seen: map[string]string{}}
	for _, kind := range All() {
		fmt.Fprintf(&s.text, "\n# %s: %s %s\n", strings.Join(kind.Names, ", "), kind.APIVersion, kind.Kind)
		s.block(kind.Names[0], kind.Schema())
	}
	if *update {
		if err := os.WriteFile(path, []byte(s.text.String()), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	want, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(string(want), s.text.String()); diff != "" {
		t.Errorf("the arguments have changed; if that is meant, run go test ./internal/typed/kinds -update\n%s", diff)
	}
}

// snapshot has a line for each distinct block. A block that was seen before is referred to by its first name.
type snapshot struct {
	text strings.Builder
	seen map[string]string
}

func (s *snapshot) block(name string, block *schema.Field) string {
	var fields []string
	for _, f := range block.Fields {
		kind := [...]string{"", "bool", "int", "decimal", "octal", "intstr", "quantity", "text", "base64", ""}[f.Type]
		if f.Type == schema.Object {
			kind = "@" + s.block(strings.TrimPrefix(block.Name+"."+f.Name, "."), f)
		}
		kind = [...]string{"", "[]", "set:", "map:"}[f.Collection] + kind
		fields = append(fields, strings.TrimSuffix(f.Name+":"+kind, ":")+flags(f))
	}
	line := strings.Join(fields, " ")
	if first, ok := s.seen[line]; ok {
		return first
	}
	for _, taken := range s.seen {
		if taken == name {
			name = fmt.Sprintf("%s~%d", name, len(s.seen))
			break
		}
	}
	s.seen[line] = name
	fmt.Fprintf(&s.text, "%s = %s\n", name, line)
	return name
}

func flags(f *schema.Field) string {
	var set []string
	modes := map[schema.Mode]string{schema.Required: "required", schema.Computed: "read-only", schema.OptionalComputed: "served"}
	if mode, ok := modes[f.Mode]; ok {
		set = append(set, mode)
	}
	for i, on := range []bool{f.Sensitive, f.Mode == schema.WriteOnly, f.Mutability == schema.Immutable} {
		if on {
			set = append(set, [...]string{"sensitive", "write-only", "immutable"}[i])
		}
	}
	if f.Default != nil {
		set = append(set, fmt.Sprint("=", f.Default))
	}
	if f.LegacyDefault != nil {
		set = append(set, fmt.Sprint("legacy=", f.LegacyDefault))
	}
	if set == nil {
		return ""
	}
	return "(" + strings.Join(set, ",") + ")"
}
