package document

import (
	"cmp"
	"maps"
	"reflect"
	"slices"
)

// item is one entry that a map or list is to have.
type item struct {
	key   string
	value any
	// entry has it now, was had it in the original, and inherited is where a << merge gets it. Each may be nil.
	entry, was, inherited *entry
}

// plan lists the entries that n needs to hold value, in the order in which they are to be written.
func (w *writer) plan(n *node, value any, was *node) []item {
	if fields, isMap := value.(map[string]any); isMap {
		return w.planMap(n, fields, was)
	}
	list, _ := value.([]any)
	now, before := pair(n, list), pair(was, list)
	items := make([]item, len(list))
	for i := range list {
		items[i] = item{value: list[i], entry: now[i], was: before[i]}
	}
	return items
}

func (w *writer) planMap(n *node, fields map[string]any, was *node) []item {
	inherited := w.inherited(n)
	returning := returningKeys(n, fields, was)
	var items []item
	add := func(keys []string) {
		for _, key := range keys {
			items = append(items, item{key: key, value: fields[key], was: was.own(key), inherited: n.member(key)})
		}
	}

	add(returning[nil])
	for _, e := range n.entries {
		if e.isMerge() {
			items = append(items, item{value: e.node.value, entry: e})
		} else if keeps(e, fields, inherited, was) {
			items = append(items, item{key: e.key, value: fields[e.key], entry: e, was: was.own(e.key)})
		}
		add(returning[e])
	}
	written := len(items)

	old, _ := n.value.(map[string]any)
	add(slices.DeleteFunc(slices.Sorted(maps.Keys(fields)), func(key string) bool {
		return n.own(key) != nil || was.own(key) != nil && !has(old, key) || agree(old, fields, key) || agree(inherited, fields, key)
	}))
	for key := range inherited {
		if has(old, key) && !has(fields, key) {
			w.refusal = atLine(n.Line, errInherited)
		}
	}

	// What is added below a block scalar without a final newline would give it one.
	if last := written - 1; w.cautious && last >= 0 && n.end == len(w.text) && w.endsInBlockScalar() {
		items = slices.Concat(items[:last], items[written:], items[last:written])
	}
	return items
}

// keeps reports whether a map is to keep a key of its own. When undoing, it also corrects fields for what plain values
// cannot say: that the key was inherited, or that it was null before it got its entries.
func keeps(e *entry, fields, inherited map[string]any, was *node) bool {
	value, wanted := fields[e.key]
	if was == nil || wanted && e.node.holds(value) {
		return wanted
	}
	original := was.member(e.key).valueNode()
	overrides := has(inherited, e.key) && was.own(e.key) == nil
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
func (w *writer) inherited(n *node) map[string]any {
	result := map[string]any{}
	for _, merged := range slices.Backward(n.merged) {
		fields, _ := w.current(merged).(map[string]any)
		maps.Copy(result, fields)
	}
	return result
}

// returningKeys gives the keys that come back from the original, by the entry of n that they used to follow.
func returningKeys(n *node, fields map[string]any, was *node) map[*entry][]string {
	if was == nil || !was.resolved().isLike(fields) {
		return nil
	}
	old, _ := n.value.(map[string]any)
	returning := map[*entry][]string{}
	var previous *entry
	for _, e := range was.resolved().entries {
		switch {
		case e.isMerge():
			if at := slices.IndexFunc(n.entries, (*entry).isMerge); at >= 0 {
				previous = n.entries[at]
			}
		case n.own(e.key) != nil:
			previous = n.own(e.key)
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

func agree(a, b map[string]any, key string) bool {
	return has(a, key) && reflect.DeepEqual(a[key], b[key])
}

func isEmptyCollection(value any) bool {
	fields, isMap := value.(map[string]any)
	list, isList := value.([]any)
	return (isMap || isList) && len(fields)+len(list) == 0
}

// slots gives the entries that stay, in the order of the text. In a list that is reordered, they are the places that
// the items take in turn.
func slots(items []item) (staying []*entry, reordered bool) {
	for _, it := range items {
		if it.entry != nil {
			staying = append(staying, it.entry)
		}
	}
	byPlace := func(a, b *entry) int { return cmp.Compare(a.start, b.start) }
	return slices.SortedFunc(slices.Values(staying), byPlace), !slices.IsSortedFunc(staying, byPlace)
}
