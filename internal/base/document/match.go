package document

import (
	"cmp"
	"maps"
	"slices"
)

// listMatcher finds which entry of the text each value of a list comes from. That decides only which bytes are kept,
// never what the list holds.
type listMatcher struct {
	entries []*entry
	list    []any
	// from gives each value's index in entries, or -1.
	from  []int
	taken []bool
}

// matchList returns the entry of n for each value of list, or nil where there is none. n may be nil, or not a list.
func matchList(n *node, list []any) []*entry {
	paired := make([]*entry, len(list))
	if n == nil || !n.resolved().isSameKind(list) {
		return paired
	}
	entries := n.resolved().entries
	m := listMatcher{entries: entries, list: list, from: slices.Repeat([]int{-1}, len(list)), taken: make([]bool, len(entries))}
	m.matchEqual()
	m.matchSimilar()
	m.matchByPosition()
	for i, from := range m.from {
		if from >= 0 {
			paired[i] = entries[from]
		}
	}
	return paired
}

// join matches a value with an entry, if both are free.
func (m *listMatcher) join(value, entry int) {
	if m.from[value] < 0 && !m.taken[entry] {
		m.from[value], m.taken[entry] = entry, true
	}
}

func (m *listMatcher) matchEqual() {
	// The common start and end come first, so that equal entries do not change places.
	start, value, entry := 0, len(m.list)-1, len(m.entries)-1
	for ; start <= min(value, entry) && m.entries[start].node.holds(m.list[start]); start++ {
		m.join(start, start)
	}
	for ; start <= min(value, entry) && m.entries[entry].node.holds(m.list[value]); value, entry = value-1, entry-1 {
		m.join(value, entry)
	}

	free := map[string][]int{}
	for i := start; i <= entry; i++ {
		identity := compactJSON(m.entries[i].node.value)
		free[identity] = append(free[identity], i)
	}
	for i := start; i <= value; i++ {
		identity := compactJSON(m.list[i])
		if len(free[identity]) > 0 {
			m.join(i, free[identity][0])
			free[identity] = free[identity][1:]
		}
	}
}

// maxSharing is how many entries may share a field before it no longer tells them apart. It keeps the search linear.
const maxSharing = 16

// matchSimilar matches the maps that have the most fields in common.
func (m *listMatcher) matchSimilar() {
	having := map[string][]int{}
	for i, e := range m.entries {
		if !m.taken[i] {
			for _, field := range scalarFields("", e.node.value) {
				having[field] = append(having[field], i)
			}
		}
	}
	type match struct{ value, entry int }
	shared := map[match]int{}
	for i, value := range m.list {
		if m.from[i] >= 0 {
			continue
		}
		for _, field := range scalarFields("", value) {
			if len(having[field]) <= maxSharing {
				for _, entry := range having[field] {
					shared[match{i, entry}]++
				}
			}
		}
	}
	bestFirst := func(a, b match) int { return cmp.Or(shared[b]-shared[a], a.value-b.value, a.entry-b.entry) }
	for _, best := range slices.SortedFunc(maps.Keys(shared), bestFirst) {
		m.join(best.value, best.entry)
	}
}

// matchByPosition matches each remaining value with the entry that stood at its position.
func (m *listMatcher) matchByPosition() {
	next := 0
	for i := range m.list {
		if next < len(m.entries) {
			m.join(i, next)
		}
		if m.from[i] >= 0 {
			next = m.from[i] + 1
		}
	}
}

// scalarFields gives the path and value of each scalar in nested maps.
func scalarFields(path string, value any) []string {
	var fields []string
	switch value := value.(type) {
	case []any:
	case map[string]any:
		for key, child := range value {
			fields = append(fields, scalarFields(path+"/"+key, child)...)
		}
	default:
		fields = append(fields, path+"="+compactJSON(value))
	}
	return fields
}

func compactJSON(value any) string {
	text, _ := EncodeJSON(value) // Plain values always encode.
	return text
}
