package value

import (
	"maps"
	"reflect"
	"slices"

	"github.com/hashicorp/terraform-plugin-go/tftypes"
)

// Overlay converts plain as FromGo does, but keeps as much of value as it can. Lists and maps keep their types where
// their elements allow it, because Terraform finds the sensitive parts of a value by paths that depend on those types.
// Plain is taken to have left out the nulls of value, so they stay.
func Overlay(value tftypes.Value, plain any) tftypes.Value {
	switch plain := plain.(type) {
	case nil:
		if value.Type() != nil {
			return tftypes.NewValue(value.Type(), nil)
		}
	case map[string]any:
		return overlayFields(value, plain)
	case []any:
		return overlayElements(value, plain)
	default:
		if reflect.DeepEqual(ToGo(value), plain) {
			return value
		}
	}
	return FromGo(plain)
}

func overlayFields(value tftypes.Value, plain map[string]any) tftypes.Value {
	old := Fields(value)
	fields := make(map[string]tftypes.Value, len(plain))
	for name, field := range old {
		if field.IsNull() {
			fields[name] = field
		}
	}
	for name, field := range plain {
		fields[name] = Overlay(old[name], field)
	}
	if kind, ok := value.Type().(tftypes.Map); ok && allOfType(kind.ElementType, slices.Collect(maps.Values(fields))) {
		return tftypes.NewValue(kind, fields)
	}
	return objectOf(fields)
}

func overlayElements(value tftypes.Value, plain []any) tftypes.Value {
	elements := make([]tftypes.Value, 0, len(plain))
	// With equal lengths, plain has left out nothing: a null in value is an entry that had drifted, and gets replaced.
	old := Elements(value)
	keepNulls := len(old) != len(plain)
	for _, element := range old {
		if element.IsNull() && keepNulls {
			elements = append(elements, element)
		} else if len(plain) > 0 {
			elements, plain = append(elements, Overlay(element, plain[0])), plain[1:]
		}
	}
	elements = append(elements, convertSlice(plain, FromGo)...)
	if kind, ok := value.Type().(tftypes.List); ok && allOfType(kind.ElementType, elements) {
		return tftypes.NewValue(kind, elements)
	}
	if kind, ok := value.Type().(tftypes.Set); ok && allOfType(kind.ElementType, elements) {
		return tftypes.NewValue(kind, elements)
	}
	return tupleOf(elements)
}

func allOfType(kind tftypes.Type, values []tftypes.Value) bool {
	return !slices.ContainsFunc(values, func(value tftypes.Value) bool { return !value.Type().Equal(kind) })
}
