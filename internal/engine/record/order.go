package record

import (
	"slices"

	objectpath "terraform-provider-farrier/internal/engine/path"
)

// order is a list's entries as they once stood, by digests of their identities.
type order struct {
	// Keys are the identifying fields. With none, an entry is its own identity.
	Keys    []string `json:"keys,omitempty"`
	Entries []string `json:"entries"`
}

func orderOf(list []any, keys []string) *order {
	o := &order{Keys: keys}
	o.Entries = o.identify(list)
	return o
}

func (o *order) identify(list []any) []string {
	identities := make([]string, len(list))
	for i, entry := range list {
		if len(o.Keys) > 0 {
			entry = objectpath.KeyOf(entry, o.Keys)
		}
		identities[i] = Fingerprint(entry)[:8]
	}
	return identities
}

// keptIn reports whether list still has all the entries, in the same order.
func (o *order) keptIn(list []any) bool {
	missing := o.Entries
	for _, identity := range o.identify(list) {
		if len(missing) > 0 && missing[0] == identity {
			missing = missing[1:]
		}
	}
	return len(missing) == 0
}

// repeatedIn reports whether list has two entries of one identity, of which undo may take the wrong one.
func (o *order) repeatedIn(list []any) bool {
	return len(slices.Compact(slices.Sorted(slices.Values(o.identify(list))))) < len(list)
}

// restore puts the entries that it knows back in order. The last returned entries of list have just been put back, and each goes
// behind the nearest entry that it used to follow. Entries that it does not know keep their places.
func (o *order) restore(list []any, returned int) []any {
	type ranked struct {
		entry any
		rank  int
	}
	unused := slices.Clone(o.Entries)
	var result []ranked
	for i, identity := range o.identify(list) {
		next := ranked{list[i], slices.Index(unused, identity)}
		at := len(result)
		if next.rank >= 0 {
			unused[next.rank] = ""
			isReturned := i >= len(list)-returned
			comesLater := func(other ranked) bool { return other.rank < 0 || other.rank > next.rank }
			for isReturned && at > 0 && comesLater(result[at-1]) {
				at--
			}
		}
		result = slices.Insert(result, at, next)
	}

	known := slices.DeleteFunc(slices.Clone(result), func(r ranked) bool { return r.rank < 0 })
	slices.SortFunc(known, func(a, b ranked) int { return a.rank - b.rank })
	restored := make([]any, len(result))
	for i, r := range result {
		if r.rank >= 0 {
			r, known = known[0], known[1:]
		}
		restored[i] = r.entry
	}
	return restored
}
