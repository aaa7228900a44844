package schema

import (
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
)

// entriesOf lets a block that appears once be walked like one that is repeated.
func entriesOf(v any) []any {
	switch v := v.(type) {
	case nil:
		return nil
	case []any:
		return v
	}
	return []any{v}
}

// fromEntries is the reverse of entriesOf.
func (f *Field) fromEntries(entries []any) any {
	switch {
	case f.Collection != Single && (len(entries) > 0 || f.Style == Attribute):
		return entries
	case len(entries) == 0:
		return nil
	}
	return entries[0]
}

// in returns the field's part of the enclosing JSON object.
func (f *Field) in(parent map[string]any) any {
	switch {
	case parent == nil:
		return nil
	case f.JSON == "":
		return parent
	}
	return parent[f.JSON]
}

// view returns one entry of an Object field's JSON, laid out as the tree expects.
func (f *Field) view(live any) map[string]any {
	object, _ := live.(map[string]any)
	if object != nil && f.FromJSON != nil {
		return f.FromJSON(object)
	}
	return object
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
		if empty(v) {
			v = c.orZero(c.Default)
		}
		parts[i] = fmt.Sprint(v)
	}
	return strings.Join(parts, "/"), len(parts) > 0
}

// liveEntry finds the JSON of entry i: by its key if it has one, by its content in a set, or else by its position.
func (f *Field) liveEntry(entry Value, i int, live any) map[string]any {
	entries := entriesOf(live)
	if key, ok := f.key(entry); ok {
		i = indexNear(entries, i, func(item any) bool {
			other, _ := f.keyBy(func(c *Field) any { return c.in(f.view(item)) })
			return other == key
		})
	} else if f.Collection == Set {
		i = slices.IndexFunc(entries, func(item any) bool {
			return reflect.DeepEqual(f.refreshObject(entry, f.view(item), reading{whole: true}), entry)
		})
	}
	if i < 0 || i >= len(entries) {
		return nil
	}
	return f.view(entries[i])
}

// storedEntry is liveEntry for reading a list back. One that is owned whole is compared whole, and so in its order.
func (f *Field) storedEntry(entry Value, i int, live any) map[string]any {
	if f.Atomic && f.Collection == List {
		return f.view(entryAt(live, i))
	}
	return f.liveEntry(entry, i, live)
}

// counterpart finds entry i in another value of the same field, by its key or else by its position.
func (f *Field) counterpart(entry Value, i int, other any) Value {
	return entryAt(other, f.position(entry, i, other))
}

// position gives the index of the counterpart, which may be out of range.
func (f *Field) position(entry Value, i int, other any) int {
	if f.Keys == nil {
		return i
	}
	key, known := f.key(entry)
	return indexNear(entriesOf(other), i, func(item any) bool {
		candidate, _ := item.(Value)
		otherKey, _ := f.key(candidate)
		return known && otherKey == key
	})
}

// indexNear tries entry i first, which tells apart the entries of an Atomic list that have the same key.
func indexNear(entries []any, i int, matches func(any) bool) int {
	if i < len(entries) && matches(entries[i]) {
		return i
	}
	return slices.IndexFunc(entries, matches)
}

// entryAt gives entry i of a block's value, or nil.
func entryAt(v any, i int) Value {
	entries := entriesOf(v)
	if i < 0 || i >= len(entries) {
		return nil
	}
	found, _ := entries[i].(Value)
	return found
}

// place extends the name by which Memory knows a field with one of that field's entries.
func (f *Field) place(at string, entry Value, i int) string {
	if f.Collection == Single {
		return at + "."
	}
	if key, ok := f.key(entry); ok && !f.Atomic {
		return at + "[" + key + "]."
	}
	return at + "[" + strconv.Itoa(i) + "]."
}
