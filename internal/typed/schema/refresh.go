package schema

import (
	"maps"
	"reflect"
)

// Refresh returns state brought up to date with the live object. A value that still means the same stays as it was
// written. What others have added, such as a label, a sidecar or a field that state never had, is left out, unless it
// is inside something atomic.
func (f *Field) Refresh(state Value, live map[string]any, private PrivateState) Value {
	return refresher{private: private}.object(f, state, f.liveObject(live))
}

// Mutations compares what was sent with the server's reply to it, for PrivateState.Mutations.
func (f *Field) Mutations(sent Value, reply map[string]any, private PrivateState) map[string]Mutation {
	found := map[string]Mutation{}
	refresher{private: private, mutations: found}.object(f, sent, f.liveObject(reply))
	return found
}

// Drifted reports whether the live object differs from state in anything that was configured. KeepIfRemoved fields do
// not count: without a refresh, one under ignore_changes cannot be told from one that is managed.
func (f *Field) Drifted(state Value, live map[string]any, private PrivateState) bool {
	refreshed := refresher{private: private, driftOnly: true}.object(f, state, f.liveObject(live))
	return !reflect.DeepEqual(refreshed, state)
}

// refresher walks a tree. Each step down works on a copy.
type refresher struct {
	private   PrivateState
	mutations map[string]Mutation // set by Mutations, to collect the differences
	driftOnly bool                // set by Drifted

	path   string // a key of PrivateState
	atomic bool   // inside something atomic
}

func (r refresher) object(f *Field, state Value, live map[string]any) Value {
	out := maps.Clone(state)
	for _, c := range f.Fields {
		had := state[c.Name]
		// An import lacks a required field whose value is zero, since no manager owns that.
		mustHaveValue := c.Mode == Required || c.serverMaySet()
		readIfNull := r.atomic || mustHaveValue || c.Ownership == AtomicEvenIfEmpty
		if c.isRead() && (had != nil || readIfNull) {
			inner := r
			inner.path += c.Name
			put(out, c.Name, inner.field(c, had, live))
		}
	}
	return out
}

func (r refresher) field(f *Field, had any, parent map[string]any) any {
	live := f.liveIn(parent)
	switch {
	case had != nil && f.isUnset(had), r.driftOnly && f.KeepIfRemoved:
		return had
	case f.Mode == Computed, f.Mode == OptionalComputed && !r.private.Written[r.path]:
		return r.computed(f, had, parent)
	case live == nil && had == f.LegacyDefault && r.private.keepsLegacy(f, r.path, had):
		return had // The providers that sent this value also stored it for an object that lacks it.
	}

	inner := r
	inner.atomic = r.atomic || f.isAtomic()
	var now any
	switch {
	case had == nil:
		now = f.decode(live)
	case f.Type == Object:
		now = inner.entries(f, had, live)
	default:
		now = inner.values(f, had, live)
	}
	return r.ignoreMutation(f, had, now)
}

// computed refreshes a field that the server set, which is neither drift nor a mutation.
func (r refresher) computed(f *Field, had any, parent map[string]any) any {
	if r.driftOnly || r.mutations != nil {
		return had
	}
	isPlain := f.From == nil && f.Type != Object
	if had != nil && isPlain && f.matches(had, f.liveIn(parent)) {
		return had
	}
	return f.decodeFrom(parent)
}

// ignoreMutation returns what was sent if now is what the server made of that, and otherwise now. A mutation is kept
// for the smallest thing that has a stable path, so for something atomic as a whole.
func (r refresher) ignoreMutation(f *Field, had, now any) any {
	keptByEntry := f.Type == Object && !f.isAtomic() && len(Entries(now)) == len(Entries(had))
	if r.atomic || keptByEntry || reflect.DeepEqual(now, had) {
		return now
	}
	if r.mutations != nil {
		r.mutations[r.path] = Mutation{Sent: had, Stored: now}
	}
	if known, ok := r.private.Mutations[r.path]; ok && reflect.DeepEqual(known.Stored, now) {
		return known.Sent
	}
	return now
}

// values refreshes a field that is not an Object.
func (r refresher) values(f *Field, had, live any) any {
	ours, isMap := had.(map[string]any)
	if !isMap {
		if f.matches(had, live) {
			return had
		}
		return f.decode(live)
	}
	entries, _ := live.(map[string]any)
	out := make(map[string]any, len(ours))
	for key, v := range ours {
		if v == nil || f.Type.matches(v, entries[key]) {
			out[key] = v
		} else if !f.Sensitive { // A secret that someone else wrote must not reach the state, so it shows as a missing key.
			put(out, key, f.Type.fromJSON(entries[key]))
		}
	}
	if r.atomic {
		for key, v := range entries {
			if ours[key] == nil {
				out[key] = f.Type.fromJSON(v)
			}
		}
	}
	return out
}

func (r refresher) entries(f *Field, had, live any) any {
	if live == nil && f.Collection == Single && !f.Pointer {
		live = map[string]any{} // JSON may omit a struct that is all zeros.
	}
	out := []any{}
	for i, item := range Entries(had) {
		entry, ok := item.(Value)
		if !ok {
			continue
		}
		found := f.findLiveToRead(entry, i, live)
		if found != nil {
			inner := r
			inner.path = f.entryPath(r.path, entry, i)
			out = append(out, inner.object(f, entry, found))
		}
	}

	all := Entries(live)
	showsAdded := r.atomic && f.Collection != Single && len(out) != len(all)
	if !showsAdded {
		return f.fromEntries(out)
	}
	matchedByPosition := f.Collection == List && (f.isAtomic() || f.Keys == nil)
	if !matchedByPosition {
		return f.decode(live)
	}
	added := Entries(f.decode(all[len(out):]))
	return f.fromEntries(append(out, added...))
}
