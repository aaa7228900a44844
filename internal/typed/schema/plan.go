package schema

import (
	"maps"
	"reflect"
	"slices"
)

// Plan returns what state will be once config is applied. Prior is nil for a new object. What the server supplies
// keeps its prior value, unless fresh, which may be nil, says that it could change.
func (f *Field) Plan(config, prior Value, private PrivateState, fresh func(*Field) bool) Value {
	return planner{private: private, fresh: fresh}.object(f, config, prior, prior, "", false)
}

type planner struct {
	private PrivateState
	fresh   func(*Field) bool
	// unmatched is set inside an entry whose key is not known yet, so that any prior entry may turn out to be its own.
	unmatched bool
}

func (p planner) isFresh(f *Field) bool { return p.fresh != nil && p.fresh(f) }

// object plans one block. Prior is its counterpart by key, and placed what state has at its position.
func (p planner) object(f *Field, config, prior, placed Value, at string, frozen bool) Value {
	out := make(Value, len(config))
	for _, c := range f.Fields {
		v, had := config[c.Name], prior[c.Name]
		frozen := (frozen || c.Immutable) && !c.Mutable
		switch {
		case c.WriteOnly:
			continue
		case v == nil && (c.ReadOnly || c.Served):
			withdrawn := c.Served && !frozen && p.private.withdraws(c, at+c.Name)
			if v = had; prior == nil || withdrawn || p.isFresh(c) {
				v = Unknown
			}
		case v == nil && c.DefaultFrom != nil && frozen && prior != nil && had == nil:
			// A default that a neighbour's change calls for is not worth a new object.
		case v == nil:
			v = p.omitted(c, config, had, at+c.Name)
		case v == Unknown || c.ReadOnly:
		case c.Type == Object:
			v = p.entries(c, v, had, placed[c.Name], at+c.Name, frozen)
		case had != nil && c.respelt(v, had) && reflect.DeepEqual(had, placed[c.Name]):
			// Terraform takes the old spelling for the configured one only at the place where it was.
			v = had
		}
		put(out, c.Name, v)
	}
	return out
}

// omitted plans a field that neither the configuration nor the server sets.
func (p planner) omitted(f *Field, config Value, had any, at string) any {
	usual := f.defaultIn(config)
	switch {
	case f.LegacyDefault == nil:
		return usual
	case p.unmatched:
		return Unknown
	case !p.private.keeps(f, at, had) || had == usual:
		return usual
	case p.isFresh(f):
		return Unknown // The write may make a new object.
	}
	return had
}

func (p planner) entries(f *Field, config, had, placed any, at string, frozen bool) any {
	entries := slices.Clone(entriesOf(config))
	for i, item := range entries {
		entry, ok := item.(Value)
		if !ok {
			continue
		}
		inner := p
		if _, known := f.key(entry); f.Keys != nil && !known && had != nil {
			inner.unmatched = true
		}
		was := f.position(entry, i, had)
		entries[i] = inner.object(f, entry, entryAt(had, was), entryAt(placed, i), f.place(at, entry, was), frozen)
	}
	if f.Collection == Set && sameSet(entries, entriesOf(had)) {
		return had
	}
	return f.fromEntries(entries)
}

// sameSet is needed because Terraform orders a set by its content, which defaults change.
func sameSet(a, b []any) bool {
	return within(a, b, reflect.DeepEqual) && within(b, a, reflect.DeepEqual)
}

// respelt reports whether two arguments are the same quantities or the same file mode.
func (f *Field) respelt(a, b any) bool {
	if f.Type != Quantity && f.Type != Octal {
		return false
	}
	return f.holds(a, mapValues(b, func(item any) any {
		encoded, _ := f.Type.toJSON(item)
		return encoded
	}))
}

// ResolveUnknowns replaces what is Unknown in a plan with what the live object has. With no object, it becomes null.
func (f *Field) ResolveUnknowns(planned Value, live map[string]any) Value {
	return f.settle(planned, f.view(live))
}

func (f *Field) settle(planned Value, live map[string]any) Value {
	out := maps.Clone(planned)
	for _, c := range f.Fields {
		switch v := planned[c.Name]; {
		case v == Unknown:
			put(out, c.Name, c.decode(live))
		case c.Type == Object && !Known(v):
			entries := slices.Clone(entriesOf(v))
			for i, item := range entries {
				entry, _ := item.(Value)
				entries[i] = c.settle(entry, c.storedEntry(entry, i, c.in(live)))
			}
			put(out, c.Name, c.fromEntries(entries))
		}
	}
	return out
}
