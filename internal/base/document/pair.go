package document

import (
	"cmp"
	"maps"
	"slices"
)

// pairing finds which written entry each value of a list comes from. That decides only which bytes are kept, never
// what the list holds.
type pairing struct {
	entries []*entry
	list    []any
	// from gives each value's index in entries, or -1.
	from  []int
	taken []bool
}

// pair gives the entry of n for each value of list, or nil. n may be nil, or no list.
func pair(n *node, list []any) []*entry {
	paired := make([]*entry, len(list))
	if n == nil || !n.resolved().isLike(list) {
		return paired
	}
	entries := n.resolved().entries
	p := pairing{entries: entries, list: list, from: slices.Repeat([]int{-1}, len(list)), taken: make([]bool, len(entries))}
	p.equal()
	p.similar()
	p.inPlace()
	for i, from := range p.from {
		if from >= 0 {
			paired[i] = entries[from]
		}
	}
	return paired
}

// join pairs a value with an entry, if both are free.
func (p *pairing) join(value, entry int) {
	if p.from[value] < 0 && !p.taken[entry] {
		p.from[value], p.taken[entry] = entry, true
	}
}

func (p *pairing) equal() {
	// The common start and end come first, so that equal entries do not change places.
	start, value, entry := 0, len(p.list)-1, len(p.entries)-1
	for ; start <= min(value, entry) && p.entries[start].node.holds(p.list[start]); start++ {
		p.join(start, start)
	}
	for ; start <= min(value, entry) && p.entries[entry].node.holds(p.list[value]); value, entry = value-1, entry-1 {
		p.join(value, entry)
	}

	free := map[string][]int{}
	for i := start; i <= entry; i++ {
		identity := fingerprint(p.entries[i].node.value)
		free[identity] = append(free[identity], i)
	}
	for i := start; i <= value; i++ {
		identity := fingerprint(p.list[i])
		if len(free[identity]) > 0 {
			p.join(i, free[identity][0])
			free[identity] = free[identity][1:]
		}
	}
}

// commonField is how many entries may share a field before it says nothing about which is which. It keeps the search linear.
const commonField = 16

// similar pairs the maps that have the most fields in common.
func (p *pairing) similar() {
	having := map[string][]int{}
	for i, e := range p.entries {
		if !p.taken[i] {
			for _, field := range scalarFields("", e.node.value) {
				having[field] = append(having[field], i)
			}
		}
	}
	type match struct{ value, entry int }
	shared := map[match]int{}
	for i, value := range p.list {
		if p.from[i] >= 0 {
			continue
		}
		for _, field := range scalarFields("", value) {
			if len(having[field]) <= commonField {
				for _, entry := range having[field] {
					shared[match{i, entry}]++
				}
			}
		}
	}
	bestFirst := func(a, b match) int { return cmp.Or(shared[b]-shared[a], a.value-b.value, a.entry-b.entry) }
	for _, m := range slices.SortedFunc(maps.Keys(shared), bestFirst) {
		p.join(m.value, m.entry)
	}
}

// inPlace takes a value for a change of the entry that stood in its place.
func (p *pairing) inPlace() {
	next := 0
	for i := range p.list {
		if next < len(p.entries) {
			p.join(i, next)
		}
		if p.from[i] >= 0 {
			next = p.from[i] + 1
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
		fields = append(fields, path+"="+fingerprint(value))
	}
	return fields
}

func fingerprint(value any) string {
	text, _ := EncodeJSON(value) // Plain values always encode.
	return text
}
