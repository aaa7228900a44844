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
		fields := Fields(value)
		plain := make(map[string]any, len(fields))
		for name, field := range fields {
			plain[name] = ToGo(field)
		}
		return plain
	case tftypes.List, tftypes.Set, tftypes.Tuple:
		elements := Elements(value)
		plain := make([]any, len(elements))
		for i, element := range elements {
			plain[i] = ToGo(element)
		}
		return plain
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
		return tftypes.NewValue(tftypes.String, plain)
	case bool:
		return tftypes.NewValue(tftypes.Bool, plain)
	case int, int64, float64:
		return tftypes.NewValue(tftypes.Number, plain)
	case []any:
		elements := make([]tftypes.Value, len(plain))
		for i, element := range plain {
			elements[i] = FromGo(element)
		}
		return tupleOf(elements)
	case map[string]any:
		fields := make(map[string]tftypes.Value, len(plain))
		for name, field := range plain {
			fields[name] = FromGo(field)
		}
		return objectOf(fields)
	}
	panic(fmt.Sprintf("tf/value: %T is not decoded JSON", plain))
}

// objectOf makes an object of whatever types its fields have.
func objectOf(fields map[string]tftypes.Value) tftypes.Value {
	types := make(map[string]tftypes.Type, len(fields))
	for name, field := range fields {
		types[name] = field.Type()
	}
	return tftypes.NewValue(tftypes.Object{AttributeTypes: types}, fields)
}

// tupleOf makes a tuple of whatever types its elements have.
func tupleOf(elements []tftypes.Value) tftypes.Value {
	types := make([]tftypes.Type, len(elements))
	for i, element := range elements {
		types[i] = element.Type()
	}
	return tftypes.NewValue(tftypes.Tuple{ElementTypes: types}, elements)
}

// StringList makes a list of strings, which is empty and not null for nil.
func StringList(texts []string) tftypes.Value {
	elements := make([]tftypes.Value, len(texts))
	for i, text := range texts {
		elements[i] = tftypes.NewValue(tftypes.String, text)
	}
	return tftypes.NewValue(tftypes.List{ElementType: tftypes.String}, elements)
}
