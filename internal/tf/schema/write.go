package schema

import (
	"bytes"
	"maps"
	"slices"

	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-go/tftypes"
	"github.com/vmihailenco/msgpack/v5"
	"github.com/vmihailenco/msgpack/v5/msgpcode"

	"terraform-provider-farrier/internal/tf/server"
	"terraform-provider-farrier/internal/typed/schema"
)

// Write sets the tree's part of a plan or a state.
func Write(tree *schema.Field, v schema.Value, values *server.Values) {
	for _, f := range tree.Fields {
		values.SetEncoded(f.Name, encode(f, v[f.Name]))
	}
}

func encode(f *schema.Field, v any) []byte {
	var encoded bytes.Buffer
	w := writer{msgpack.GetEncoder()}
	defer msgpack.PutEncoder(w.Encoder)
	w.Reset(&encoded)
	w.field(f, v)
	return encoded.Bytes()
}

// writer drops errors, since neither a buffer nor the plain values of a schema.Value have any.
type writer struct{ *msgpack.Encoder }

// unknown is how Terraform encodes an unknown value.
var unknown = msgpack.RawMessage{msgpcode.FixExt1, 0, 0}

func (w writer) field(f *schema.Field, v any) {
	items, isList := v.([]any)
	entries, isMap := v.(map[string]any)
	switch {
	case v == nil && isListBlock(f):
		_ = w.EncodeArrayLen(0)
	case isList:
		_ = w.EncodeArrayLen(len(items))
		for _, item := range items {
			w.one(f, item)
		}
	case isMap && f.Collection == schema.Map:
		_ = w.EncodeMapLen(len(entries))
		for _, key := range slices.Sorted(maps.Keys(entries)) {
			_ = w.EncodeString(key)
			w.one(f, entries[key])
		}
	case isMap && isListOfOne(f):
		_ = w.EncodeArrayLen(1)
		w.one(f, v)
	default:
		w.one(f, v)
	}
}

func (w writer) one(f *schema.Field, v any) {
	switch object, ok := v.(schema.Value); {
	case ok:
		_ = w.EncodeMapLen(len(f.Fields))
		for _, c := range f.Fields {
			_ = w.EncodeString(c.Name)
			w.field(c, object[c.Name])
		}
	case v == schema.Unknown:
		_ = w.Encode(unknown)
	default:
		_ = w.Encode(v)
	}
}

// Report adds each problem to the call as an error on its argument.
func Report(call *server.Call, problems []schema.Problem) {
	for _, problem := range problems {
		at := path.Empty()
		walk(problem.Path, func(name string) { at = at.AtName(name) }, func(i int) { at = at.AtListIndex(i) })
		call.Diagnostics.AddAttributeError(at, "Invalid "+problem.Path[len(problem.Path)-1].Field.Name, problem.Error()+".")
	}
}

// RequireReplace tells the call that changes at these paths replace the resource.
func RequireReplace(call *server.Call, paths []schema.Path) {
	for _, steps := range paths {
		at := tftypes.NewAttributePath()
		walk(steps, func(name string) { at = at.WithAttributeName(name) }, func(i int) { at = at.WithElementKeyInt(i) })
		call.Replace = append(call.Replace, at)
	}
}

// walk gives each step of a path as Terraform addresses it. It stops at a set, whose entries have no index.
func walk(steps schema.Path, name func(string), index func(int)) {
	for i, step := range steps {
		name(step.Field.Name)
		if i == len(steps)-1 || step.Field.Collection == schema.Set {
			return
		}
		if step.Field.Collection == schema.List || isListOfOne(step.Field) {
			index(step.Index)
		}
	}
}
