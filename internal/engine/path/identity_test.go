package path_test

import (
	"flag"
	"maps"
	"reflect"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"terraform-provider-farrier/internal/base/document"
	objectpath "terraform-provider-farrier/internal/engine/path"
)

func TestTheFirstRuleThatAppliesGivesAListsIdentity(t *testing.T) {
	for _, test := range []struct {
		field, list    string
		declared, want []string
	}{
		{"users", `[{name: a, id: 1}]`, []string{"id"}, []string{"id"}},
		{"env", `[{name: a}, {name: b}]`, nil, []string{"name"}},
		{"volumeMounts", `[{name: a, mountPath: /a}]`, nil, []string{"mountPath"}},
		{"volumeMounts", `[{name: a, subPath: a}]`, nil, []string{"name"}},
		{"ports", `[{name: a, port: 53}]`, nil, []string{"name"}},
		{"ports", `[{port: 53}, {port: 53, protocol: UDP}]`, nil, []string{"port", "protocol"}},
		{"ports", `[{port: 53}, {port: 53, protocol: TCP}]`, nil, nil},
		{"users", `[{name: a, id: 1}, {name: a, id: 2}]`, nil, nil},
		{"users", `[{name: a}, {name: ""}]`, nil, nil},
		{"args", `[a, b]`, nil, nil},
		{"env", `[]`, nil, nil},
	} {
		list, err := document.Decode(test.list)
		if err != nil {
			t.Fatal(err)
		}
		if got := objectpath.IdentityOf(test.field, list.([]any), test.declared); !slices.Equal(got, test.want) {
			t.Errorf("%s = %s: got %q, want %q", test.field, test.list, got, test.want)
		}
	}
}

// someList draws from so few values that names, keys and whole entries often repeat.
func someList(t *rapid.T) (field string, list []any) {
	entry := rapid.Custom(func(t *rapid.T) any {
		fields := map[string]any{
			"name":      rapid.SampledFrom([]any{"a", "b", "c", "d", nil}).Draw(t, "name"),
			"mountPath": rapid.SampledFrom([]any{"/a", "/b", "/c", "/d", nil}).Draw(t, "mountPath"),
			"port":      rapid.Int64Range(1, 3).Draw(t, "port"),
			"protocol":  rapid.SampledFrom([]any{"TCP", "UDP", nil}).Draw(t, "protocol"),
		}
		maps.DeleteFunc(fields, func(_ string, value any) bool { return value == nil })
		return fields
	})
	return rapid.SampledFrom([]string{"env", "volumeMounts", "ports"}).Draw(t, "field"), rapid.SliceOfN(entry, 1, 4).Draw(t, "list")
}

func check(t *testing.T, property func(*rapid.T)) {
	t.Helper()
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "1000"} {
		if err := flag.Set(name, value); err != nil {
			t.Fatal(err)
		}
	}
	rapid.Check(t, property)
}

func TestAnEntryIsFoundWhereverItMovesAndWhateverJoinsIt(t *testing.T) {
	check(t, func(t *rapid.T) {
		field, list := someList(t)
		identity := objectpath.IdentityOf(field, list, nil)
		stranger := map[string]any{"name": "z", "mountPath": "/z", "port": int64(9)}
		moved := rapid.Permutation(append(slices.Clone(list), stranger)).Draw(t, "moved")

		positions := identity.Pair(list, moved)
		for i, entry := range list {
			if positions[i] < 0 || !reflect.DeepEqual(moved[positions[i]], entry) {
				t.Fatalf("entry %d is paired with position %d", i, positions[i])
			}
			if at := identity.Step(list, i).Index(moved); at != positions[i] {
				t.Fatalf("the step to entry %d finds position %d, and Pair %d", i, at, positions[i])
			}
		}
		if distinct := slices.Compact(slices.Sorted(slices.Values(positions))); len(distinct) != len(list) {
			t.Fatalf("two entries share a position: %v", positions)
		}
	})
}

func TestAnEntryThatIsGoneIsNotMistakenForItsNeighbour(t *testing.T) {
	check(t, func(t *rapid.T) {
		field, list := someList(t)
		gone := rapid.IntRange(0, len(list)-1).Draw(t, "gone")
		rest := slices.Delete(slices.Clone(list), gone, gone+1)
		hasTwin := slices.ContainsFunc(rest, func(entry any) bool { return reflect.DeepEqual(entry, list[gone]) })
		if at := objectpath.IdentityOf(field, list, nil).Pair(list[gone:gone+1], rest)[0]; (at >= 0) != hasTwin {
			t.Fatalf("it is paired with position %d of %v", at, rest)
		}
	})
}

func TestAnEntryWithKeysOutlivesTheServersDefaultsAndOtherChanges(t *testing.T) {
	check(t, func(t *rapid.T) {
		field, list := someList(t)
		identity := objectpath.IdentityOf(field, list, nil)
		var stored []any
		for _, entry := range slices.Backward(list) {
			fields := map[string]any{"protocol": "TCP", "added": true}
			maps.Copy(fields, entry.(map[string]any))
			stored = append(stored, fields)
		}
		for i, at := range identity.Pair(list, stored) {
			want := len(list) - 1 - i
			if identity == nil {
				want = -1
			}
			if found := identity.Step(list, i).Index(stored); at != want || found != want {
				t.Fatalf("entry %d is paired with %d and found at %d, want %d", i, at, found, want)
			}
		}
	})
}
