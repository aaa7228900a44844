package apply

import (
	"maps"
	"reflect"
	"slices"

	objectpath "terraform-provider-farrier/internal/engine/path"
)

func equal(a, b any) bool { return reflect.DeepEqual(a, b) }

// WithoutNulls copies a plain value, leaving out null fields and null list entries. To a configuration null means
// "not set", while server-side apply would store it as an empty value.
func WithoutNulls(value any) any {
	switch value := value.(type) {
	case map[string]any:
		kept := make(map[string]any, len(value))
		for key, child := range value {
			if child != nil {
				kept[key] = WithoutNulls(child)
			}
		}
		return kept
	case []any:
		kept := make([]any, 0, len(value))
		for _, item := range value {
			if item != nil {
				kept = append(kept, WithoutNulls(item))
			}
		}
		return kept
	}
	return value
}

func withoutNulls(document map[string]any) map[string]any {
	return WithoutNulls(document).(map[string]any)
}

// mapAt gives the map below the given keys, or nil.
func mapAt(document map[string]any, keys ...string) map[string]any {
	for _, key := range keys {
		document, _ = document[key].(map[string]any)
	}
	return document
}

// merge lays over on base without changing either. Maps merge by key and lists by the identity of their entries.
// Anything else is replaced, and so is a list whose entries have neither keys nor names, such as args.
func merge(base, over map[string]any) map[string]any {
	merged := map[string]any{}
	maps.Copy(merged, base)
	for key, child := range over {
		merged[key] = mergeField(key, base[key], child)
	}
	return merged
}

func mergeField(name string, base, over any) any {
	switch over := over.(type) {
	case map[string]any:
		fields, _ := base.(map[string]any)
		return merge(fields, over)
	case []any:
		identity := objectpath.IdentityOf(name, over, nil)
		if identity == nil && !allNamed(over) {
			return over
		}
		items, _ := base.([]any)
		merged := slices.Clone(items)
		for i, at := range identity.Pair(over, items) {
			if at >= 0 {
				merged[at] = mergeField("", merged[at], over[i])
			} else {
				merged = append(merged, over[i])
			}
		}
		return merged
	}
	return over
}

// allNamed tells a list of things, to which more can be added, from a list that is one value.
func allNamed(items []any) bool {
	return len(items) > 0 && !slices.ContainsFunc(items, func(item any) bool { return objectpath.NameOf(item) == "" })
}

// entriesAt picks the entries at the positions that Identity.Pair gave, with nil for each that it did not find.
func entriesAt(list []any, positions []int) []any {
	entries := make([]any, len(positions))
	for i, at := range positions {
		if at >= 0 {
			entries[i] = list[at]
		}
	}
	return entries
}
