package schema

import (
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
)

// Entries gives the entries of a list. Any other value but nil is its own one entry, so that a Single block can be
// walked like one that is repeated.
func Entries(v any) []any {
	switch v := v.(type) {
	case nil:
		return nil
	case []any:
		return v
	}
	return []any{v}
}

// fromEntries is the reverse of Entries.
func (f *Field) fromEntries(entries []any) any {
	switch {
	case f.Collection != Single && (len(entries) > 0 || f.Style == Attribute):
		return entries
	case len(entries) == 0:
		return nil
	}
	return entries[0]
}

// mapEntries gives a block's value with convert applied to each entry. An entry that is no object comes as nil.
func (f *Field) mapEntries(v any, convert func(i int, entry Value) Value) any {
	entries := make([]any, len(Entries(v)))
	for i := range entries {
		entries[i] = convert(i, entryAt(v, i))
	}
	return f.fromEntries(entries)
}

// entryAt gives entry i of a block's value, or nil.
func entryAt(v any, i int) Value {
	entries := Entries(v)
	if i < 0 || i >= len(entries) {
		return nil
	}
	found, _ := entries[i].(Value)
	return found
}

// key identifies an entry of a list that has Keys. It reports false for any other list, and while the key is unknown.
func (f *Field) key(entry Value) (string, bool) {
	return f.keyBy(func(c *Field) any { return entry[c.Name] })
}

func (f *Field) keyBy(get func(*Field) any) (string, bool) {
	parts := make([]string, len(f.Keys))
	for i, name := range f.Keys {
		c := f.Child(name)
		v := get(c)
		if !Known(v) {
			return "", false
		}
		if isZero(v) {
			v = c.orZero(c.Default)
		}
		parts[i] = fmt.Sprint(v)
	}
	return strings.Join(parts, "/"), len(parts) > 0
}

// findLive finds the JSON of entry i: by its key if it has one, by its content in a set, or else by its position.
func (f *Field) findLive(entry Value, i int, live any) map[string]any {
	entries := Entries(live)
	if key, ok := f.key(entry); ok {
		i = indexPreferring(i, entries, func(item any) bool {
			other, _ := f.keyBy(func(c *Field) any { return c.liveIn(f.liveObject(item)) })
			return other == key
		})
	} else if f.Collection == Set {
		i = slices.IndexFunc(entries, func(item any) bool {
			return reflect.DeepEqual(refresher{atomic: true}.object(f, entry, f.liveObject(item)), entry)
		})
	}
	return f.liveObject(entryAt(live, i))
}

// findLiveToRead is findLive for reading a list back. An atomic list is compared whole, and so by position.
func (f *Field) findLiveToRead(entry Value, i int, live any) map[string]any {
	if f.isAtomic() && f.Collection == List {
		return f.liveObject(entryAt(live, i))
	}
	return f.findLive(entry, i, live)
}

// findEntry finds entry i in another value of the same field, by its key or else by its position.
func (f *Field) findEntry(entry Value, i int, other any) Value {
	return entryAt(other, f.findIndex(entry, i, other))
}

// findIndex gives the index of what findEntry finds, which may be out of range.
func (f *Field) findIndex(entry Value, i int, other any) int {
	if f.Keys == nil {
		return i
	}
	key, known := f.key(entry)
	return indexPreferring(i, Entries(other), func(item any) bool {
		candidate, _ := item.(Value)
		otherKey, _ := f.key(candidate)
		return known && otherKey == key
	})
}

// indexPreferring tries entry i first, which tells apart the entries of an atomic list that have the same key.
func indexPreferring(i int, entries []any, matches func(any) bool) int {
	if i < len(entries) && matches(entries[i]) {
		return i
	}
	return slices.IndexFunc(entries, matches)
}

// entryPath gives the prefix, in PrivateState's keys, of the fields in entry i of the block at path.
func (f *Field) entryPath(path string, entry Value, i int) string {
	if f.Collection == Single {
		return path + "."
	}
	if key, ok := f.key(entry); ok && !f.isAtomic() {
		return path + "[" + key + "]."
	}
	return path + "[" + strconv.Itoa(i) + "]."
}
