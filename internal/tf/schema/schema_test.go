package schema

import (
	"encoding/base64"
	"flag"
	"fmt"
	"reflect"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/hashicorp/terraform-plugin-go/tftypes"
	"pgregory.net/rapid"

	"terraform-provider-farrier/internal/typed/kinds"
	"terraform-provider-farrier/internal/typed/schema"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1")
	_ = flag.Set("rapid.nofailfile", "true")
	m.Run()
}

func isStoredArgument(f *schema.Field) bool {
	return f.Mode != schema.Computed && f.Mode != schema.WriteOnly
}

// draw makes a value for a field of a real kind, with a few of its fields at each level.
func draw(t *rapid.T, f *schema.Field, unknowns bool) any {
	if unknowns && rapid.IntRange(0, 15).Draw(t, "unknown") == 7 {
		return schema.Unknown
	}
	one := func(i int) any {
		n := rapid.Int64Range(0, 0o777).Draw(t, f.Name)
		switch f.Type {
		case schema.Object:
			object := schema.Value{}
			for _, c := range f.Fields {
				if isStoredArgument(c) && (c.Mode == schema.Required || rapid.IntRange(0, len(f.Fields)).Draw(t, c.Name) < 3) {
					object[c.Name] = draw(t, c, unknowns)
				}
			}
			for _, key := range f.Keys {
				if object[key] = any(fmt.Sprint("key", i)); f.Child(key).Type == schema.Int {
					object[key] = int64(i + 1)
				}
			}
			return object
		case schema.Bool:
			return n%2 == 0
		case schema.Int:
			return n
		case schema.Octal:
			return fmt.Sprintf("0%o", n)
		case schema.Base64:
			return base64.StdEncoding.EncodeToString(fmt.Append(nil, n))
		}
		return fmt.Sprint(n)
	}
	switch f.Collection {
	case schema.Map:
		return map[string]any{f.Name: one(0)}
	case schema.List:
		return []any{one(0), one(1)}
	case schema.Set:
		return []any{one(0)}
	}
	return one(0)
}

func drawConfig(t *rapid.T, unknowns bool) (*schema.Field, schema.Value) {
	tree := kinds.All()[rapid.IntRange(0, len(kinds.All())-1).Draw(t, "kind")].Schema()
	config := schema.Value{}
	for _, f := range tree.Fields {
		if isStoredArgument(f) {
			config[f.Name] = draw(t, f, unknowns)
		}
	}
	return tree, config
}

func TestValuesTravelAsTerraformsOwnLibraryHasThem(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		tree, config := drawConfig(t, true)
		types := Block(tree).ValueType().(tftypes.Object).AttributeTypes
		for _, f := range tree.Fields {
			ours := tfprotov6.DynamicValue{MsgPack: encode(f, config[f.Name])}
			kind := types[f.Name]
			value, err := ours.Unmarshal(kind)
			if err != nil {
				t.Fatalf("%s: %v", f.Name, err)
			}
			theirs, err := tfprotov6.NewDynamicValue(kind, value)
			if err != nil {
				t.Fatal(err)
			}
			if got, err := decode(f, theirs.MsgPack); err != nil || !reflect.DeepEqual(got, config[f.Name]) {
				t.Fatalf("%s: %v\n%s", f.Name, err, cmp.Diff(config[f.Name], got))
			}
		}
	})
}

func TestTheSecondPlanOfAnyConfigurationIsEmpty(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		tree, config := drawConfig(t, false)
		planned := tree.Plan(config, nil, schema.PrivateState{}, nil)
		stored, private, err := tree.Encode(schema.Change{Planned: planned, Config: config})
		if err != nil {
			t.Fatal(err)
		}
		stored["metadata"].(map[string]any)["name"] = "it"
		state := tree.ResolveUnknowns(planned, stored)
		private.Mutations = tree.Mutations(state, stored, private)

		refreshed := tree.Refresh(state, stored, private)
		if diff := cmp.Diff(refreshed, tree.Plan(config, refreshed, private, nil)); diff != "" || tree.Drifted(refreshed, stored, private) {
			t.Fatalf("%s is not at rest:\n%s", tree.Name, diff)
		}
	})
}

func FuzzDecodeRefusesOrReadsAnything(f *testing.F) {
	spec := kinds.Named("service_v1").Schema().Child("spec")
	f.Add(encode(spec, schema.Value{"port": []any{schema.Value{"port": int64(80)}}, "selector": map[string]any{"a": "b"}, "type": schema.Unknown}))
	f.Add([]byte{0x91, 0x81, 0xa1, 'x', 0xc0})
	f.Add([]byte{0xdd, 0xff, 0xff, 0xff, 0xff})
	f.Fuzz(func(t *testing.T, encoded []byte) {
		if v, err := decode(spec, encoded); err == nil {
			if _, err := decode(spec, encode(spec, v)); err != nil {
				t.Errorf("what was read cannot be written: %v", err)
			}
		}
	})
}

func BenchmarkSchemas(b *testing.B) {
	for b.Loop() {
		undescribed.Clear()
		for _, kind := range kinds.All() {
			Block(kind.Schema())
		}
	}
}
