package ranchercluster

import (
	"maps"
	"reflect"
	"slices"

	"terraform-provider-farrier/internal/engine/redact"
	"terraform-provider-farrier/internal/typed/schema"
)

// absent stands for a key that a map lacks, which in a free-form object is not the same as a null.
var absent any = missing{}

type missing struct{}

func valueAt(fields map[string]any, key string) any {
	if value, ok := fields[key]; ok {
		return value
	}
	return absent
}

func setValue(fields map[string]any, key string, value any) {
	fields[key] = value
	if value == absent {
		delete(fields, key)
	}
}

// merge gives live with what desired has, and without what only previous has. What neither has is someone else's, and
// stays. So does a value that means the same already, and one that desired has as NotShown.
func merge(live, previous, desired map[string]any) map[string]any {
	return merger{}.fields(nil, live, previous, desired)
}

// overlay lays one configured value over another.
func overlay(at location, base, over any) any {
	return merger{verbatim: true}.value(at, base, absent, over)
}

// merger changes none of its inputs, and its result shares parts with them.
type merger struct {
	// verbatim takes every desired value as it is.
	verbatim bool
}

func (m merger) value(at location, live, previous, desired any) any {
	fields, isMap := desired.(map[string]any)
	switch {
	case desired == absent:
		return m.remove(at, live, previous)
	case desired == schema.Unknown:
		return desired
	case at.isKeyed():
		return m.entries(at, live, previous, desired)
	case isMap:
		return m.object(at, live, previous, fields)
	case m.verbatim:
		return desired
	case staysAsItIs(at, live, previous, desired):
		return live
	}
	return desired
}

func staysAsItIs(at location, live, previous, desired any) bool {
	isUnchanged := reflect.DeepEqual(previous, desired)
	switch {
	case desired == redact.NotShown && at.mayBeSecret():
		return true
	case live == absent:
		return isBlank(at, desired) || isConsumed(at) && isUnchanged
	}
	return same(at, live, desired) || isMigrated(at, desired, live) && isUnchanged
}

func (m merger) object(at location, live, previous any, desired map[string]any) any {
	if live == schema.Unknown {
		return live
	}
	found, isMap := live.(map[string]any)
	before, _ := previous.(map[string]any)
	merged := m.fields(at, found, before, desired)
	if !isMap && len(merged) == 0 && !at.zeroCounts() {
		return live
	}
	return merged
}

func (m merger) fields(at location, live, previous, desired map[string]any) map[string]any {
	merged := map[string]any{}
	maps.Copy(merged, live)
	for _, configured := range []map[string]any{previous, desired} {
		for key := range configured {
			setValue(merged, key, m.value(at.child(key), valueAt(live, key), valueAt(previous, key), valueAt(desired, key)))
		}
	}
	return merged
}

// remove gives what stays of a value that is no longer configured.
func (m merger) remove(at location, live, previous any) any {
	found, isMap := live.(map[string]any)
	before, wasMap := previous.(map[string]any)
	switch {
	case live == absent, isBlank(at, live):
		return live
	case at.isKeyed():
		return m.entries(at, live, previous, nil)
	case !isMap || !wasMap || !at.isShared():
		return absent
	}
	left := m.fields(at, found, before, nil)
	if len(left) == 0 && !at.is(atRKEConfig) {
		return absent
	}
	return left
}

// entries merges a keyed list. The entries of others keep their positions.
func (m merger) entries(at location, live, previous, desired any) any {
	if live == absent {
		live = nil
	}
	if previous == absent {
		previous = nil
	}
	keys, liveKeys := at.keysOf(desired), at.keysOf(live)
	if len(keys) < len(schema.Entries(desired)) || len(liveKeys) < len(schema.Entries(live)) {
		return schema.Unknown
	}
	wanted, found, before := at.byKey(desired), at.byKey(live), at.byKey(previous)
	if at.is(atPools) {
		keys = inOrderOf(liveKeys, keys)
	}

	var merged []any
	for _, key := range keys {
		was, _ := before[key].(map[string]any)
		has, _ := found[key].(map[string]any)
		merged = append(merged, m.fields(at, has, was, wanted[key].(map[string]any)))
	}
	for i, key := range liveKeys {
		if wanted[key] == nil && before[key] == nil {
			merged = slices.Insert(merged, min(i, len(merged)), found[key])
		}
	}
	if len(merged) == 0 {
		return absent
	}
	return merged
}

// inOrderOf gives the keys in the order that they have in the other list, and then the new ones.
func inOrderOf(other, keys []string) []string {
	known := slices.DeleteFunc(slices.Clone(other), func(key string) bool { return !slices.Contains(keys, key) })
	added := slices.DeleteFunc(slices.Clone(keys), func(key string) bool { return slices.Contains(other, key) })
	return append(known, added...)
}
