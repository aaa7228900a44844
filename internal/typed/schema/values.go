package schema

import (
	"maps"
	"slices"
)

// within reports whether each of some has a match in all.
func within(some, all []any, match func(a, b any) bool) bool {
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

// empty reports whether v holds nothing but zeros.
func empty(v any) bool {
	switch v := v.(type) {
	case []any:
		return len(v) == 0
	case map[string]any:
		for _, item := range v {
			if !empty(item) {
				return false
			}
		}
		return true
	}
	return v == nil || v == "" || v == false || v == int64(0)
}
