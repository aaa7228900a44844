package server

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/hashicorp/terraform-plugin-go/tftypes"
	"github.com/vmihailenco/msgpack/v5"
	"github.com/vmihailenco/msgpack/v5/msgpcode"

	tfvalue "terraform-provider-farrier/internal/tf/value"
)

// Values are the top-level attributes and blocks of a configuration, a plan or a state. A failure to decode or encode
// one is a bug, and becomes an error of the call.
type Values struct {
	layout  *layout
	call    *Call
	encoded map[string]msgpack.RawMessage
	decoded map[string]tftypes.Value
}

var (
	null      = msgpack.RawMessage{msgpcode.Nil}
	emptyList = msgpack.RawMessage{msgpcode.FixedArrayLow}
)

func (c *Call) fail(name string, err error) {
	// tftypes' messages name types and paths, and quote no values.
	c.problem = cmp.Or(c.problem, fmt.Errorf("%s: %w", name, err))
}

func (c *Call) decode(layout *layout, value *tfprotov6.DynamicValue) *Values {
	if value == nil || len(value.MsgPack) == 0 {
		return nil
	}
	encoded, err := split(value.MsgPack)
	if err != nil {
		c.fail("the request", err)
	}
	if encoded == nil {
		return nil
	}
	return &Values{layout: layout, call: c, encoded: encoded}
}

// split gives the parts of an encoded object without copying them, or nil for a null.
func split(object []byte) (map[string]msgpack.RawMessage, error) {
	rest, decoder := bytes.NewReader(object), msgpack.GetDecoder()
	defer msgpack.PutDecoder(decoder)
	decoder.Reset(rest)
	count, err := decoder.DecodeMapLen()
	if err != nil || count < 0 {
		return nil, err
	}
	parts := make(map[string]msgpack.RawMessage, min(count, len(object)))
	for range count {
		name, err := decoder.DecodeString()
		start := len(object) - rest.Len()
		if err := cmp.Or(err, decoder.Skip()); err != nil {
			return nil, err
		}
		parts[name] = object[start : len(object)-rest.Len()]
	}
	return parts, nil
}

// empty gives values whose attributes are null and whose blocks are absent.
func (c *Call) empty(layout *layout) *Values {
	values := &Values{layout: layout, call: c, encoded: map[string]msgpack.RawMessage{}}
	for name := range layout.types {
		values.encoded[name] = null
	}
	for _, block := range layout.schema.Block.BlockTypes {
		if block.Nesting != tfprotov6.SchemaNestedBlockNestingModeSingle {
			values.encoded[block.TypeName] = emptyList
		}
	}
	return values
}

func (c *Call) encode(values *Values) *tfprotov6.DynamicValue {
	if values == nil {
		return &tfprotov6.DynamicValue{MsgPack: null}
	}
	var object bytes.Buffer
	encoder := msgpack.NewEncoder(&object)
	// Writing to a buffer cannot fail.
	_ = encoder.EncodeMapLen(len(values.encoded))
	for name := range values.encoded {
		_ = encoder.EncodeString(name)
		if slices.Contains(values.layout.writeOnly, name) {
			object.Write(null)
		} else {
			object.Write(values.layout.nested[name].withValuesOf(values.Encoded(name), nil))
		}
	}
	return &tfprotov6.DynamicValue{MsgPack: object.Bytes()}
}

// Type gives the type of an attribute or a block.
func (v *Values) Type(name string) tftypes.Type { return v.layout.types[name] }

// Has reports whether the schema has an attribute or a block.
func (v *Values) Has(name string) bool { return v.layout.types[name] != nil }

// Encoded gives an attribute's bytes. Equal bytes mean equal values, so they can key a cache.
func (v *Values) Encoded(name string) []byte {
	if encoded := v.encoded[name]; len(encoded) > 0 {
		return encoded
	}
	return null
}

// Get gives an attribute or a block. Of nil Values, it gives a null.
func (v *Values) Get(name string) tftypes.Value {
	if v == nil {
		return tftypes.Value{}
	}
	if value, ok := v.decoded[name]; ok {
		return value
	}
	if !v.Has(name) {
		v.call.fail(name, errNoAttribute)
		return tftypes.Value{}
	}
	if bytes.Equal(v.Encoded(name), null) {
		return tftypes.NewValue(v.Type(name), nil)
	}
	value, err := decodeAttribute(v.Type(name), v.Encoded(name))
	if err != nil {
		v.call.fail(name, err)
	}
	v.remember(name, value)
	return value
}

// IsNull reports whether an attribute is null, without decoding it.
func (v *Values) IsNull(name string) bool {
	if v == nil || bytes.Equal(v.Encoded(name), null) {
		return true
	}
	return v.Type(name).Is(tftypes.DynamicPseudoType) && v.Get(name).IsNull()
}

// String gives a string attribute, or "" for a null or an unknown.
func (v *Values) String(name string) string { return tfvalue.String(v.Get(name)) }

// Bool gives a bool attribute, or false for a null or an unknown.
func (v *Values) Bool(name string) bool { return tfvalue.Bool(v.Get(name)) }

// Known reports whether all parts of the named attributes are known.
func (v *Values) Known(names ...string) bool {
	return !slices.ContainsFunc(names, func(name string) bool { return !v.IsNull(name) && !v.Get(name).IsFullyKnown() })
}

// StoredKnown is Known for all but the write-only attributes.
func (v *Values) StoredKnown() bool { return v.Known(v.layout.stored...) }

func (v *Values) Set(name string, value tftypes.Value) {
	if !v.Has(name) {
		v.call.fail(name, errNoAttribute)
		return
	}
	if value.IsNull() && (value.Type() == nil || value.Type().Is(tftypes.DynamicPseudoType)) {
		v.SetEncoded(name, null)
		return
	}
	encoded, err := tfprotov6.NewDynamicValue(v.Type(name), value)
	if err != nil {
		v.call.fail(name, err)
	}
	v.encoded[name] = encoded.MsgPack
	v.remember(name, value)
}

// SetEncoded changes an attribute or a block to bytes that the caller has encoded by its type.
func (v *Values) SetEncoded(name string, encoded []byte) {
	v.encoded[name] = encoded
	delete(v.decoded, name)
}

func (v *Values) SetString(name, text string) { v.Set(name, tftypes.NewValue(tftypes.String, text)) }

func (v *Values) SetStrings(texts map[string]string) {
	for name, text := range texts {
		v.SetString(name, text)
	}
}

// SetStringOrNull takes "" for null.
func (v *Values) SetStringOrNull(name, text string) {
	if text == "" {
		v.SetNull(name)
	} else {
		v.SetString(name, text)
	}
}

// SetStringOrUnknown takes "" for unknown.
func (v *Values) SetStringOrUnknown(name, text string) {
	if text == "" {
		v.SetUnknown(name)
	} else {
		v.SetString(name, text)
	}
}

func (v *Values) SetBool(name string, value bool) { v.Set(name, tftypes.NewValue(tftypes.Bool, value)) }

func (v *Values) SetNull(names ...string) {
	for _, name := range names {
		v.Set(name, tftypes.Value{})
	}
}

// SetUnknown marks attributes as known after apply.
func (v *Values) SetUnknown(names ...string) {
	for _, name := range names {
		v.Set(name, tftypes.NewValue(v.Type(name), tftypes.UnknownValue))
	}
}

// Copy takes attributes from other values of the same type, without decoding them.
func (v *Values) Copy(from *Values, names ...string) {
	for _, name := range names {
		v.SetEncoded(name, from.Encoded(name))
	}
}

// Clone gives values that can be changed apart from these.
func (v *Values) Clone() *Values {
	if v == nil {
		return nil
	}
	return &Values{layout: v.layout, call: v.call, encoded: maps.Clone(v.encoded), decoded: maps.Clone(v.decoded)}
}

// Same reports whether the named attributes, or without names all but the write-only ones, equal those of a state.
// A state has no unknowns, so an unknown counts as a change.
func (v *Values) Same(state *Values, names ...string) bool {
	if v == nil || state == nil {
		return v == state
	}
	if len(names) == 0 {
		names = v.layout.stored
	}
	return !slices.ContainsFunc(names, func(name string) bool {
		return !bytes.Equal(v.Encoded(name), state.Encoded(name)) && !tfvalue.Equal(v.Get(name), state.Get(name))
	})
}

// Unlike gives the bytes of the attributes in which other differs, for SetEncoded to put back.
func (v *Values) Unlike(other *Values) map[string][]byte {
	unlike := map[string][]byte{}
	for name := range v.encoded {
		if !bytes.Equal(v.Encoded(name), other.Encoded(name)) {
			unlike[name] = v.Encoded(name)
		}
	}
	return unlike
}

func (v *Values) remember(name string, value tftypes.Value) {
	if v.decoded == nil {
		v.decoded = map[string]tftypes.Value{}
	}
	v.decoded[name] = value
}

// nullUnknowns nulls the top-level unknowns that an apply has left, so that a failed create can still be saved.
func (v *Values) nullUnknowns() {
	for name, encoded := range v.encoded {
		if len(encoded) > 0 && msgpcode.IsExt(encoded[0]) {
			v.SetNull(name)
		}
	}
}
