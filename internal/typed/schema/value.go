package schema

import (
	"maps"
	"slices"
)

// Value holds an object's arguments by name. It is sparse: what is null has no entry, and neither has a block that is
// not there. An entry is a string, a bool, an int64, a float64, a []any, a map[string]any or Unknown. A Single block is
// a Value itself, not a list of one.
type Value = map[string]any

type unknown struct{}

// Unknown stands for a value that is not known until apply.
var Unknown any = unknown{}

// Get follows names through Single blocks, or through JSON objects. It returns nil where the way ends.
func Get(v any, names ...string) any {
	for _, name := range names {
		object, _ := v.(Value)
		v = object[name]
	}
	return v
}

// Known reports whether v holds no Unknown at any depth.
func Known(v any) bool {
	switch v := v.(type) {
	case []any:
		return !slices.ContainsFunc(v, func(item any) bool { return !Known(item) })
	case map[string]any:
		for _, item := range v {
			if !Known(item) {
				return false
			}
		}
	case unknown:
		return false
	}
	return true
}

// put keeps a Value sparse.
func put(v Value, name string, item any) {
	if item == nil {
		delete(v, name)
		return
	}
	v[name] = item
}

// sameSet reports whether each entry of either list has a match in the other. Match takes the entry of a first.
func sameSet(a, b []any, match func(a, b any) bool) bool {
	return isSubset(a, b, match) && isSubset(b, a, func(y, x any) bool { return match(x, y) })
}

// isSubset reports whether each of some has a match in all.
func isSubset(some, all []any, match func(a, b any) bool) bool {
	return !slices.ContainsFunc(some, func(a any) bool {
		return !slices.ContainsFunc(all, func(b any) bool { return match(a, b) })
	})
}

func withoutNulls(entries map[string]any) map[string]any {
	entries = maps.Clone(entries)
	maps.DeleteFunc(entries, func(_ string, v any) bool { return v == nil })
	return entries
}

// mapValues applies convert to a single value, or to each of a list or map.
func mapValues(v any, convert func(any) any) any {
	switch v := v.(type) {
	case []any:
		out := make([]any, len(v))
		for i, item := range v {
			out[i] = convert(item)
		}
		return out
	case map[string]any:
		out := make(map[string]any, len(v))
		for key, item := range v {
			out[key] = convert(item)
		}
		return out
	}
	return convert(v)
}

// isZero reports whether v holds nothing but zeros.
func isZero(v any) bool {
	switch v := v.(type) {
	case []any:
		return len(v) == 0
	case map[string]any:
		for _, item := range v {
			if !isZero(item) {
				return false
			}
		}
		return true
	}
	return slices.Contains([]any{nil, "", false, int64(0)}, v)
}
