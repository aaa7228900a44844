// Package value converts between Terraform's values and the plain Go of decoded JSON: map[string]any, []any, string,
// bool, int64, float64 and nil.
package value

import (
	"fmt"
	"math/big"

	"github.com/hashicorp/terraform-plugin-go/tftypes"
)

// Unknown stands in plain Go for a value that is not known until apply.
type Unknown struct{}

// ToGo converts a value. A whole number stays exact if it fits 64 bits, as Kubernetes' integers do.
func ToGo(value tftypes.Value) any {
	switch {
	case !value.IsKnown():
		return Unknown{}
	case value.IsNull():
		return nil
	}
	switch value.Type().(type) {
	case tftypes.Object, tftypes.Map:
		return convertMap(Fields(value), ToGo)
	case tftypes.List, tftypes.Set, tftypes.Tuple:
		return convertSlice(Elements(value), ToGo)
	}
	switch {
	case value.Type().Is(tftypes.String):
		return String(value)
	case value.Type().Is(tftypes.Bool):
		return Bool(value)
	}
	number := as[big.Float](value)
	whole, accuracy := number.Int64()
	if accuracy == big.Exact {
		return whole
	}
	fraction, _ := number.Float64()
	return fraction
}

// FromGo converts plain Go as Terraform's jsondecode would: maps become objects, and slices tuples.
func FromGo(plain any) tftypes.Value {
	switch plain := plain.(type) {
	case nil:
		return tftypes.NewValue(tftypes.DynamicPseudoType, nil)
	case Unknown:
		return tftypes.NewValue(tftypes.DynamicPseudoType, tftypes.UnknownValue)
	case string:
		return fromString(plain)
	case bool:
		return tftypes.NewValue(tftypes.Bool, plain)
	case int, int64, float64:
		return tftypes.NewValue(tftypes.Number, plain)
	case []any:
		return tupleOf(convertSlice(plain, FromGo))
	case map[string]any:
		return objectOf(convertMap(plain, FromGo))
	}
	panic(fmt.Sprintf("tf/value: %T is not decoded JSON", plain))
}

// objectOf makes an object of whatever types its fields have.
func objectOf(fields map[string]tftypes.Value) tftypes.Value {
	return tftypes.NewValue(tftypes.Object{AttributeTypes: convertMap(fields, tftypes.Value.Type)}, fields)
}

// tupleOf makes a tuple of whatever types its elements have.
func tupleOf(elements []tftypes.Value) tftypes.Value {
	return tftypes.NewValue(tftypes.Tuple{ElementTypes: convertSlice(elements, tftypes.Value.Type)}, elements)
}

// StringList makes a list of strings, which is empty and not null for nil.
func StringList(texts []string) tftypes.Value {
	return tftypes.NewValue(tftypes.List{ElementType: tftypes.String}, convertSlice(texts, fromString))
}

// FromStringMap makes a map of strings, which is empty and not null for nil.
func FromStringMap(texts map[string]string) tftypes.Value {
	return tftypes.NewValue(tftypes.Map{ElementType: tftypes.String}, convertMap(texts, fromString))
}

func fromString(text string) tftypes.Value { return tftypes.NewValue(tftypes.String, text) }

func convertSlice[From, To any](items []From, convert func(From) To) []To {
	out := make([]To, len(items))
	for i, item := range items {
		out[i] = convert(item)
	}
	return out
}

func convertMap[From, To any](entries map[string]From, convert func(From) To) map[string]To {
	out := make(map[string]To, len(entries))
	for key, entry := range entries {
		out[key] = convert(entry)
	}
	return out
}
