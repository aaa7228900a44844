package document

import (
	"cmp"
	"maps"
	"reflect"
	"slices"
)

// wantedEntry is one entry that a map or list is to have.
type wantedEntry struct {
	key   string
	value any
	// entry is its entry in the text, orig that in the original, and inherited that in a map merged with <<. Each may be nil.
	entry, orig, inherited *entry
}

// wantedEntries lists the entries that n needs to hold value, in the order in which they are to be written.
func (ed *editor) wantedEntries(n *node, value any, orig *node) []wantedEntry {
	if fields, isMap := value.(map[string]any); isMap {
		return ed.wantedMapEntries(n, fields, orig)
	}
	list, _ := value.([]any)
	now, before := matchList(n, list), matchList(orig, list)
	items := make([]wantedEntry, len(list))
	for i := range list {
		items[i] = wantedEntry{value: list[i], entry: now[i], orig: before[i]}
	}
	return items
}

func (ed *editor) wantedMapEntries(n *node, fields map[string]any, orig *node) []wantedEntry {
	inherited := ed.inherited(n)
	returning := returningKeys(n, fields, orig)
	var items []wantedEntry
	add := func(keys []string) {
		for _, key := range keys {
			items = append(items, wantedEntry{key: key, value: fields[key], orig: orig.ownEntry(key), inherited: n.findEntry(key)})
		}
	}

	add(returning[nil])
	for _, e := range n.entries {
		if e.isMerge() {
			items = append(items, wantedEntry{value: e.node.value, entry: e})
		} else if keepsEntry(e, fields, inherited, orig) {
			items = append(items, wantedEntry{key: e.key, value: fields[e.key], entry: e, orig: orig.ownEntry(e.key)})
		}
		add(returning[e])
	}
	written := len(items)

	old, _ := n.value.(map[string]any)
	add(slices.DeleteFunc(slices.Sorted(maps.Keys(fields)), func(key string) bool {
		returns := orig.ownEntry(key) != nil && !has(old, key)
		alreadyListed := n.ownEntry(key) != nil || returns
		comesFromMerge := sameAt(old, fields, key) || sameAt(inherited, fields, key)
		return alreadyListed || comesFromMerge
	}))
	for key := range inherited {
		if has(old, key) && !has(fields, key) {
			ed.err = atLine(n.Line, errInherited)
		}
	}

	// An entry below a block scalar without a final newline would add one to its value, so new entries go above it.
	endsText := written > 0 && n.end == len(ed.text)
	if ed.conservative && endsText && ed.endsInBlockScalar() {
		last := written - 1
		items = slices.Concat(items[:last], items[written:], items[last:written])
	}
	return items
}

// keepsEntry reports whether a map is to keep an entry of its own. In a revert, it also corrects fields for what plain
// values cannot say: that the key came from a << merge, or that it was null before it got its entries.
func keepsEntry(e *entry, fields, inherited map[string]any, orig *node) bool {
	value, wanted := fields[e.key]
	unchanged := wanted && e.node.holds(value)
	if orig == nil || unchanged {
		return wanted
	}
	original := orig.findEntry(e.key).valueNode()
	overrides := has(inherited, e.key) && orig.ownEntry(e.key) == nil
	switch {
	case overrides && (!wanted || original.holds(value)):
		fields[e.key] = inherited[e.key]
		return false
	case wanted && original.holds(nil) && isEmptyCollection(value):
		fields[e.key] = nil
	}
	return wanted
}

// inherited is what a map gets from its << merges.
func (ed *editor) inherited(n *node) map[string]any {
	result := map[string]any{}
	for _, merged := range slices.Backward(n.merged) {
		fields, _ := ed.current(merged).(map[string]any)
		maps.Copy(result, fields)
	}
	return result
}

// returningKeys lists the keys that come back from the original, by the entry of n that they followed there. Those that
// came first are under nil.
func returningKeys(n *node, fields map[string]any, orig *node) map[*entry][]string {
	if orig == nil || !orig.resolved().isSameKind(fields) {
		return nil
	}
	old, _ := n.value.(map[string]any)
	returning := map[*entry][]string{}
	var previous *entry
	for _, e := range orig.resolved().entries {
		switch {
		case e.isMerge():
			if at := slices.IndexFunc(n.entries, (*entry).isMerge); at >= 0 {
				previous = n.entries[at]
			}
		case n.ownEntry(e.key) != nil:
			previous = n.ownEntry(e.key)
		case has(fields, e.key) && !has(old, e.key):
			returning[previous] = append(returning[previous], e.key)
		}
	}
	return returning
}

func has(fields map[string]any, key string) bool {
	_, found := fields[key]
	return found
}

func sameAt(a, b map[string]any, key string) bool {
	return has(a, key) && reflect.DeepEqual(a[key], b[key])
}

func isEmptyCollection(value any) bool {
	fields, isMap := value.(map[string]any)
	list, isList := value.([]any)
	return (isMap || isList) && len(fields)+len(list) == 0
}

// keptEntries returns the entries that stay, in the order of the text. If a list is reordered, they are the slots that
// the wanted entries fill in turn.
func keptEntries(items []wantedEntry) (staying []*entry, reordered bool) {
	for _, want := range items {
		if want.entry != nil {
			staying = append(staying, want.entry)
		}
	}
	byPlace := func(a, b *entry) int { return cmp.Compare(a.start, b.start) }
	return slices.SortedFunc(slices.Values(staying), byPlace), !slices.IsSortedFunc(staying, byPlace)
}
