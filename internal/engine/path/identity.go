package path

import (
	"slices"
)

// Identity lists the fields that tell the entries of one list apart. With none, an entry is known by all of its content.
type Identity []string

// wellKnownKeys are the server's keys for those of Kubernetes' own lists that do not go by name.
var wellKnownKeys = map[string][]Identity{
	"volumeMounts":              {{"mountPath"}},
	"hostAliases":               {{"ip"}},
	"ports":                     {{"containerPort", "protocol"}, {"port", "protocol"}},
	"topologySpreadConstraints": {{"topologyKey", "whenUnsatisfiable"}},
}

// keyDefaults are what the server fills in for a key that an entry leaves out.
var keyDefaults = map[string]any{"protocol": "TCP"}

var byName = Identity{"name"}

// IdentityOf is the provider's one rule for list identity. The list is the value of the named field, and declared are
// its keys in the schema or in managedFields, if those are at hand. The first of these that applies decides:
//
//  1. The declared keys.
//  2. The name, if every entry has one and no two have the same. A mount's name is its volume's, so mounts try 3 first.
//  3. The keys of Kubernetes' own list of that name, if every entry has them.
//  4. All of an entry's content.
func IdentityOf(field string, list []any, declared []string) Identity {
	if len(declared) > 0 {
		return declared
	}
	candidates := slices.Concat([]Identity{byName}, wellKnownKeys[field])
	if field == "volumeMounts" {
		slices.Reverse(candidates)
	}
	for _, candidate := range candidates {
		if candidate.tellsApart(list) {
			return candidate
		}
	}
	return nil
}

func (id Identity) tellsApart(list []any) bool {
	seen := make(map[string]bool, len(list))
	for _, entry := range list {
		fields, _ := entry.(map[string]any)
		key := make([]any, len(id))
		for i, name := range id {
			key[i] = KeyValue(fields, name)
			switch key[i].(type) {
			case nil, map[string]any, []any:
				return false
			}
		}
		unnamed := id.ByName() && NameOf(entry) == ""
		if unnamed || seen[show(key)] {
			return false
		}
		seen[show(key)] = true
	}
	return len(list) > 0
}

// KeyValue gives an identifying field of an entry, or its default.
func KeyValue(fields map[string]any, name string) any {
	if value := fields[name]; value != nil {
		return value
	}
	return keyDefaults[name]
}

// ByName reports whether entries are known by their name alone. No other key of a write-only entry may be shown.
func (id Identity) ByName() bool { return slices.Equal(id, byName) }

// NameOf gives an entry's name, or the empty string.
func NameOf(entry any) string {
	fields, _ := entry.(map[string]any)
	name, _ := fields["name"].(string)
	return name
}

// Step leads to the entry at a position of list, wherever that entry moves later. Entries that the identity does not
// tell apart go by their order among themselves.
func (id Identity) Step(list []any, at int) Step {
	step := id.step(list[at])
	step.Skip = step.Count(list[:at])
	return step
}

func (id Identity) step(entry any) Step {
	if len(id) == 0 {
		return Step{Kind: EntryStep, Entry: entry}
	}
	return Step{Kind: KeyStep, Key: KeyOf(entry, id)}
}

// Pair gives, for each entry of from, the position of the same entry in to, or -1. An entry of from that leaves a key to
// its default pairs with any that has the rest of its keys, unless a fuller entry has taken that one.
func (id Identity) Pair(from, to []any) []int {
	positions, taken := slices.Repeat([]int{-1}, len(from)), make([]bool, len(to))
	for _, lenient := range []bool{false, true} {
		for i, entry := range from {
			step := id.step(entry)
			if lenient {
				step = step.withoutUnsetKeys()
			}
			for at := 0; at < len(to) && positions[i] < 0; at++ {
				if !taken[at] && step.Matches(to[at]) {
					positions[i], taken[at] = at, true
				}
			}
		}
	}
	return positions
}

// withoutUnsetKeys leaves the step as it is if none of its keys is set, since it would then match every entry.
func (s Step) withoutUnsetKeys() Step {
	set := map[string]any{}
	for name := range s.Key {
		if value := KeyValue(s.Key, name); value != nil {
			set[name] = value
		}
	}
	if len(set) > 0 {
		s.Key = set
	}
	return s
}

// OverlapsIn reports whether one path leads to or through the other's value in object. Unlike Overlaps, it does not need
// the two to know an entry by the same keys.
func (p Path) OverlapsIn(other Path, object any) bool {
	for i := range min(len(p), len(other)) {
		list, _ := object.([]any)
		at := p[i].Index(list)
		sameEntry := at >= 0 && other[i].InList() && at == other[i].Index(list)
		if !sameEntry && !p[i].equal(other[i]) {
			return false
		}
		object, _ = p[i].Get(object)
	}
	return true
}

// LastField gives the name of the field at which the path ends, or the empty string if it ends elsewhere.
func (p Path) LastField() string { return p.Last().Name }
