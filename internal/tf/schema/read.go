package schema

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"strconv"

	"github.com/vmihailenco/msgpack/v5"
	"github.com/vmihailenco/msgpack/v5/msgpcode"
	kubejson "k8s.io/apimachinery/pkg/util/json"

	"terraform-provider-farrier/internal/tf/server"
	"terraform-provider-farrier/internal/typed/schema"
)

// Read returns the tree's part of a configuration, a plan or a state, or nil if there is none.
// It adds an error to the call if the values are not the tree's, which is a bug.
func Read(call *server.Call, tree *schema.Field, values *server.Values) schema.Value {
	if values == nil {
		return nil
	}
	out := schema.Value{}
	for _, f := range tree.Fields {
		v, err := decode(f, values.Encoded(f.Name))
		if err != nil {
			call.Diagnostics.AddError("Bug in Farrier", fmt.Sprintf("%s does not fit its schema. Please report this: %v", f.Name, err))
		} else if v != nil {
			out[f.Name] = v
		}
	}
	return out
}

func decode(f *schema.Field, encoded []byte) (any, error) {
	d := msgpack.GetDecoder()
	defer msgpack.PutDecoder(d)
	d.Reset(bytes.NewReader(encoded))
	return decodeField(d, f)
}

// nullOrUnknown consumes a null or an unknown, if one is next.
func nullOrUnknown(d *msgpack.Decoder) (v any, ok bool, err error) {
	code, err := d.PeekCode()
	switch {
	case err != nil:
		return nil, true, err
	case code == msgpcode.Nil:
		return nil, true, d.Skip()
	case msgpcode.IsExt(code):
		return schema.Unknown, true, d.Skip()
	}
	return nil, false, nil
}

func decodeField(d *msgpack.Decoder, f *schema.Field) (any, error) {
	if f.Collection == schema.Single && !isListOfOne(f) {
		return decodeOne(d, f)
	}
	if v, ok, err := nullOrUnknown(d); ok {
		return v, err
	}
	if f.Collection == schema.Map {
		return decodeMap(d, func(string) (any, error) { return decodeOne(d, f) }, true)
	}
	n, err := d.DecodeArrayLen()
	noBlock := n == 0 && isListBlock(f)
	if err != nil || noBlock {
		return nil, err
	}
	items := []any{}
	for range n {
		item, err := decodeOne(d, f)
		if err != nil {
			return nil, err
		}
		items = append(items, item)
	}
	if f.Collection == schema.Single {
		return items[0], nil
	}
	return items, nil
}

func decodeMap(d *msgpack.Decoder, entry func(key string) (any, error), keepNulls bool) (any, error) {
	n, err := d.DecodeMapLen()
	if err != nil {
		return nil, err
	}
	out := map[string]any{}
	for range n {
		key, err := d.DecodeString()
		if err != nil {
			return nil, err
		}
		v, err := entry(key)
		if err != nil {
			return nil, err
		}
		if v != nil || keepNulls {
			out[key] = v
		}
	}
	return out, nil
}

func decodeOne(d *msgpack.Decoder, f *schema.Field) (any, error) {
	if v, ok, err := nullOrUnknown(d); ok {
		return v, err
	}
	switch f.Type {
	case schema.Object:
		return decodeMap(d, func(name string) (any, error) {
			if c := f.Child(name); c != nil {
				return decodeField(d, c)
			}
			return nil, errors.New("no attribute " + name)
		}, false)
	case schema.Bool:
		return d.DecodeBool()
	case schema.Int, schema.Seconds:
		return decodeNumber(d)
	}
	return d.DecodeString()
}

// decodeNumber gives a float64 only for what is no int64, so that validation can refuse it.
func decodeNumber(d *msgpack.Decoder) (any, error) {
	code, _ := d.PeekCode() // The caller has peeked.
	switch {
	case msgpcode.IsString(code):
		// Terraform sends as text what neither type can hold.
		text, err := d.DecodeString()
		number, _ := strconv.ParseFloat(text, 64)
		return number, err
	case code == msgpcode.Float || code == msgpcode.Double:
		number, err := d.DecodeFloat64()
		if number == math.Trunc(number) && math.Abs(number) < 1<<53 {
			return int64(number), err
		}
		return number, err
	}
	return d.DecodeInt64()
}

// State is a resource as Terraform stores it, whether Farrier or hashicorp's provider wrote it.
type State map[string]any

func ParseState(stored []byte) (State, error) {
	var state map[string]any
	if err := kubejson.Unmarshal(stored, &state); err != nil {
		return nil, errors.New("the stored state is not a JSON object")
	}
	return state, nil
}

// Of returns the tree's part of the state.
func (s State) Of(tree *schema.Field) schema.Value { return fromState(tree, s) }

func fromState(f *schema.Field, stored map[string]any) schema.Value {
	out := schema.Value{}
	for _, c := range f.Fields {
		v := stored[c.Name]
		items, isList := v.([]any)
		switch {
		case v == nil, isListBlock(c) && len(items) == 0:
			continue
		case c.Type == schema.Object:
			entries := []any{}
			for _, item := range schema.Entries(v) {
				object, _ := item.(map[string]any)
				entries = append(entries, fromState(c, object))
			}
			v = entries
			if !isList || isListOfOne(c) {
				v = entries[0]
			}
		}
		out[c.Name] = v
	}
	return out
}
