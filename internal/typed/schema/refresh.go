package schema

import (
	"maps"
	"reflect"
)

// Refresh returns state brought up to date with the live object. What still holds keeps its spelling. What others have
// added, such as a label, a sidecar or a field that state never had, is left out, unless it is inside something Atomic.
func (f *Field) Refresh(state Value, live map[string]any, private PrivateState) Value {
	return f.refreshObject(state, f.view(live), reading{private: private})
}

// Mutations compares what was sent with the server's reply to it, for Memory.Altered.
func (f *Field) Mutations(sent Value, reply map[string]any, private PrivateState) map[string]Mutation {
	found := map[string]Mutation{}
	f.refreshObject(sent, f.view(reply), reading{private: private, found: found})
	return found
}

// Drifted reports whether the live object differs from state in anything that was configured. Sticky fields do not
// count: without a refresh, one under ignore_changes cannot be told from one that is managed.
func (f *Field) Drifted(state Value, live map[string]any, private PrivateState) bool {
	refreshed := f.refreshObject(state, f.view(live), reading{private: private, configuredOnly: true})
	return !reflect.DeepEqual(refreshed, state)
}

type reading struct {
	private        PrivateState
	found          map[string]Mutation // if not nil, differences are collected here
	configuredOnly bool
	at             string
	whole          bool // inside something Atomic
}

func (f *Field) refreshObject(state Value, live map[string]any, r reading) Value {
	out := maps.Clone(state)
	for _, c := range f.Fields {
		had := state[c.Name]
		if c.WriteOnly || c.Local && c.From == nil || had == nil && !c.ReadOnly && !c.Served && !c.Always && !r.whole {
			continue
		}
		inner := r
		inner.at += c.Name
		put(out, c.Name, c.refresh(had, live, inner))
	}
	return out
}

func (f *Field) refresh(had any, parent map[string]any, r reading) any {
	if had != nil && f.unset(had) || r.configuredOnly && f.KeepIfRemoved {
		return had
	}
	live := f.in(parent)
	if f.ReadOnly || f.Served && !r.private.Written[r.at] {
		if r.configuredOnly || r.found != nil || had != nil && f.From == nil && f.Type != Object && f.holds(had, live) {
			return had
		}
		return f.decode(parent)
	}

	if live == nil && had == f.LegacyDefault && r.private.keeps(f, r.at, had) {
		return had // The providers that sent this value also stored it for an object that lacks it.
	}

	inner := r
	inner.whole = r.whole || f.Atomic
	var now any
	switch {
	case had == nil:
		now = f.decodeJSON(live)
	case f.Type == Object:
		now = f.refreshEntries(had, live, inner)
	default:
		now = f.refreshValues(had, live, inner.whole)
	}

	// Alterations are kept for the smallest thing that has a stable name.
	byParts := f.Type == Object && !f.Atomic && len(entriesOf(now)) == len(entriesOf(had))
	if r.whole || byParts || reflect.DeepEqual(now, had) {
		return now
	}
	if r.found != nil {
		r.found[r.at] = Mutation{Sent: had, Stored: now}
	}
	if known, ok := r.private.Mutations[r.at]; ok && reflect.DeepEqual(known.Stored, now) {
		return known.Sent
	}
	return now
}

func (f *Field) refreshValues(had, live any, whole bool) any {
	ours, isMap := had.(map[string]any)
	if !isMap {
		if f.holds(had, live) {
			return had
		}
		return f.decodeJSON(live)
	}
	entries, _ := live.(map[string]any)
	out := make(map[string]any, len(ours))
	for key, v := range ours {
		if v == nil || f.Type.holds(v, entries[key]) {
			out[key] = v
		} else if !f.Sensitive { // Someone else's secret shows as a missing key.
			put(out, key, f.Type.fromJSON(entries[key]))
		}
	}
	if whole {
		for key, v := range entries {
			if ours[key] == nil {
				out[key] = f.Type.fromJSON(v)
			}
		}
	}
	return out
}

func (f *Field) refreshEntries(had, live any, r reading) any {
	if live == nil && f.Collection == Single && !f.Pointer {
		live = map[string]any{} // JSON may omit a struct that is all zeros
	}
	ours, theirs := entriesOf(had), entriesOf(live)
	out := []any{}
	for i, item := range ours {
		entry, ok := item.(Value)
		if !ok {
			continue
		}
		if found := f.storedEntry(entry, i, live); found != nil {
			inner := r
			inner.at = f.place(r.at, entry, i)
			out = append(out, f.refreshObject(entry, found, inner))
		}
	}
	switch {
	case !r.whole || f.Collection == Single || len(out) == len(theirs):
	case f.Collection == List && (f.Atomic || f.Keys == nil):
		out = append(out, entriesOf(f.decodeJSON(theirs[len(out):]))...)
	default:
		return f.decodeJSON(live)
	}
	return f.fromEntries(out)
}
