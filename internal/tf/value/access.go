package value

import (
	"maps"
	"math/big"
	"slices"

	"github.com/hashicorp/terraform-plugin-go/tftypes"
)

// as gives the zero value for a null, an unknown or a value of another type. The schema has fixed the types, so
// callers would have nothing to do with an error.
func as[T any](value tftypes.Value) T {
	var target T
	if IsSet(value) {
		_ = value.As(&target)
	}
	return target
}

// IsSet reports whether a value is neither null nor unknown. Its parts may still be.
func IsSet(value tftypes.Value) bool { return value.IsKnown() && !value.IsNull() }

// String gives a string, or "" for a null or an unknown. The other accessors are as lenient.
func String(value tftypes.Value) string { return as[string](value) }

func Bool(value tftypes.Value) bool { return as[bool](value) }

// Fields gives the content of an object or a map. It is the value's own, so clone it before a change.
func Fields(value tftypes.Value) map[string]tftypes.Value { return as[map[string]tftypes.Value](value) }

// Elements gives the content of a list, a set or a tuple. It is the value's own, so clone it before a change.
func Elements(value tftypes.Value) []tftypes.Value { return as[[]tftypes.Value](value) }

// Block gives the fields of a block that occurs at most once, whether it nests as an object or as a list of one.
// It gives nil if the block is absent.
func Block(value tftypes.Value) map[string]tftypes.Value {
	if _, ok := value.Type().(tftypes.List); !ok {
		return Fields(value)
	}
	if elements := Elements(value); len(elements) > 0 {
		return Fields(elements[0])
	}
	return nil
}

// Strings gives the strings of a list or a set, without nulls and unknowns.
func Strings(value tftypes.Value) []string {
	var texts []string
	for _, element := range Elements(value) {
		if IsSet(element) {
			texts = append(texts, String(element))
		}
	}
	return texts
}

// StringMap gives the strings of a map, without nulls and unknowns.
func StringMap(value tftypes.Value) map[string]string {
	texts := map[string]string{}
	for key, element := range Fields(value) {
		if IsSet(element) {
			texts[key] = String(element)
		}
	}
	return texts
}

// Equal reports whether two values have the same content and kinds of collection. An unknown equals nothing.
// Unlike tftypes.Value.Equal it takes linear time.
func Equal(a, b tftypes.Value) bool {
	if !IsSet(a) || !IsSet(b) {
		return a.IsKnown() && b.IsKnown() && a.IsNull() == b.IsNull()
	}
	if !a.Type().Is(b.Type()) {
		return false
	}
	switch a.Type().(type) {
	case tftypes.Object, tftypes.Map:
		return maps.EqualFunc(Fields(a), Fields(b), Equal)
	case tftypes.List, tftypes.Tuple:
		return slices.EqualFunc(Elements(a), Elements(b), Equal)
	case tftypes.Set:
		others := Elements(b)
		return len(Elements(a)) == len(others) && !slices.ContainsFunc(Elements(a), func(element tftypes.Value) bool {
			return !slices.ContainsFunc(others, func(other tftypes.Value) bool { return Equal(element, other) })
		})
	}
	if a.Type().Is(tftypes.Number) {
		x, y := as[big.Float](a), as[big.Float](b)
		// As in Terraform, 0.1 is the same number at any precision.
		return x.Cmp(&y) == 0 || x.Text('g', -1) == y.Text('g', -1)
	}
	return ToGo(a) == ToGo(b)
}
