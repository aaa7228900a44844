package server

import (
	"bytes"
	"encoding/json"
	"sync"

	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/hashicorp/terraform-plugin-go/tftypes"
	"github.com/vmihailenco/msgpack/v5"
)

// dynamic is how a dynamic attribute travels: its type, as JSON, beside its value. Parsing the type costs far more
// than the value, and the instances of a resource mostly share one, so each is parsed once.
type dynamic struct {
	_msgpack struct{} `msgpack:",as_array"` //nolint:unused // The tag is for the encoder.
	Type     []byte
	Value    msgpack.RawMessage
}

var parsedTypes sync.Map

func parseType(text []byte) (tftypes.Type, error) {
	if parsed, ok := parsedTypes.Load(string(text)); ok {
		return parsed.(tftypes.Type), nil
	}
	parsed, err := tftypes.ParseJSONType(text) //nolint:staticcheck // It has no supported equivalent.
	if err == nil {
		parsedTypes.Store(string(text), parsed)
	}
	return parsed, err
}

// decodeAttribute decodes an attribute as it came over the wire.
func decodeAttribute(kind tftypes.Type, encoded []byte) (value tftypes.Value, err error) {
	var typed dynamic
	isDynamic := kind.Is(tftypes.DynamicPseudoType) && msgpack.Unmarshal(encoded, &typed) == nil
	if isDynamic && len(typed.Type) > 0 && len(typed.Value) > 0 {
		if kind, err = parseType(typed.Type); err != nil {
			return value, err
		}
		encoded = typed.Value
	}
	return tfprotov6.DynamicValue{MsgPack: encoded}.Unmarshal(kind)
}

// encodePlain encodes plain Go as it would the tfvalue.FromGo of it. That checks each value's type again at every level above
// it, which for megabytes of CRDs takes seconds.
func encodePlain(kind tftypes.Type, plain any) ([]byte, error) {
	encoded, err := msgpack.Marshal(plain)
	if err != nil || plain == nil || !kind.Is(tftypes.DynamicPseudoType) {
		return encoded, err
	}
	return msgpack.Marshal(dynamic{Type: appendType(nil, plain), Value: encoded})
}

// appendType appends the JSON of the type of tfvalue.FromGo's result.
func appendType(text []byte, plain any) []byte {
	switch plain := plain.(type) {
	case nil:
		return append(text, `"dynamic"`...)
	case string:
		return append(text, `"string"`...)
	case bool:
		return append(text, `"bool"`...)
	case []any:
		text = append(text, `["tuple",[`...)
		for _, element := range plain {
			text = append(appendType(text, element), ',')
		}
		return append(bytes.TrimSuffix(text, []byte(",")), "]]"...)
	case map[string]any:
		text = append(text, `["object",{`...)
		for name, field := range plain {
			quoted, _ := json.Marshal(name) // A string always encodes.
			text = append(append(text, quoted...), ':')
			text = append(appendType(text, field), ',')
		}
		return append(bytes.TrimSuffix(text, []byte(",")), "}]"...)
	}
	return append(text, `"number"`...)
}

// encodeStored turns an attribute's JSON in the state file into its form on the wire.
func encodeStored(kind tftypes.Type, stored json.RawMessage) (encoded []byte, err error) {
	switch {
	case string(stored) == "null":
		return null, nil
	case kind.Is(tftypes.DynamicPseudoType):
		var parts struct{ Type, Value json.RawMessage }
		if err := json.Unmarshal(stored, &parts); err != nil {
			return nil, err
		}
		if encoded, err = transcode(parts.Value); err != nil {
			return nil, err
		}
		var compact bytes.Buffer
		if err := json.Compact(&compact, parts.Type); err != nil {
			return nil, err
		}
		return msgpack.Marshal(dynamic{Type: compact.Bytes(), Value: encoded})
	case !hasObjects(kind):
		return transcode(stored)
	}

	// A block may have gained or lost attributes since it was stored.
	lenient := tfprotov6.UnmarshalOpts{ValueFromJSONOpts: tftypes.ValueFromJSONOpts{IgnoreUndefinedAttributes: true}}
	value, err := tfprotov6.RawState{JSON: stored}.UnmarshalWithOpts(kind, lenient)
	if err != nil {
		return nil, err
	}
	wire, err := tfprotov6.NewDynamicValue(kind, value)
	return wire.MsgPack, err
}

func hasObjects(kind tftypes.Type) bool {
	switch kind := kind.(type) {
	case tftypes.List:
		return hasObjects(kind.ElementType)
	case tftypes.Set:
		return hasObjects(kind.ElementType)
	case tftypes.Map:
		return hasObjects(kind.ElementType)
	}
	return kind.Is(tftypes.Object{})
}

// transcode needs no type, because a stored value has the same structure in both encodings. Numbers become decimal
// text, which the protocol allows and which keeps them exact.
func transcode(stored json.RawMessage) ([]byte, error) {
	decoder := json.NewDecoder(bytes.NewReader(stored))
	decoder.UseNumber()
	var value any
	if err := decoder.Decode(&value); err != nil {
		return nil, err
	}
	return msgpack.Marshal(value)
}
