package schema

import (
	"maps"
	"reflect"
	"slices"
)

// Change is everything that decides what is sent for an object.
type Change struct {
	Planned Value
	// Config tells the Served values that someone wrote from those that were only read back. Nil means Planned.
	Config Value

	// An update also has the object's last known arguments, the object, and the Memory of the last write. With them,
	// Encode changes nothing that means the same already, since any change to a pod template restarts its pods.
	Prior   Value
	Live    map[string]any
	Private PrivateState

	// IncludeRemoved adds the Served values in Prior that the configuration has stopped setting. See Overlay.
	IncludeRemoved bool
	// Adopted says that Live is someone else's, whose values no default may overwrite.
	Adopted bool
}

// Encode returns the JSON to apply, and what to remember of it.
func (f *Field) Encode(w Change) (object map[string]any, private PrivateState, err error) {
	if problems := f.Validate(w.Planned); len(problems) > 0 {
		return nil, PrivateState{}, problems[0]
	}
	if w.Config == nil {
		w.Config = w.Planned
	}
	e := newEncoder()
	e.withWithdrawn, e.adopted = w.IncludeRemoved, w.Adopted
	return e.object(f, w, "", false), e.private, nil
}

type encoder struct {
	private       PrivateState
	withWithdrawn bool
	adopted       bool
	skip          func(f *Field, v any) bool // may be nil
}

func newEncoder() encoder {
	return encoder{private: PrivateState{Written: map[string]bool{}, Kept: map[string]bool{}}}
}

func (e encoder) object(f *Field, w Change, at string, frozen bool) map[string]any {
	out := map[string]any{}
	configured := false
	for _, c := range f.Fields {
		v := w.Planned[c.Name]
		if c.Local || c.ReadOnly || c.WriteOnly || e.skip != nil && e.skip(c, v) {
			continue
		}
		encoded := e.field(c, w, at+c.Name, (frozen || c.Immutable) && !c.Mutable)
		if encoded == nil {
			continue
		}
		configured = configured || w.Config[c.Name] != nil || !empty(encoded)
		entries, _ := encoded.(map[string]any)
		if c.JSON == "" {
			maps.Copy(out, entries)
		} else if shared, ok := out[c.JSON].(map[string]any); ok {
			maps.Copy(shared, entries) // two arguments may fill one map
		} else {
			out[c.JSON] = encoded
		}
	}
	if !configured && w.Live == nil && w.Config != nil {
		// A block with nothing in it gets no zero defaults, as with hashicorp's provider.
		maps.DeleteFunc(out, func(_ string, v any) bool { _, list := v.([]any); return !list })
	}
	if f.ToJSON != nil {
		return f.ToJSON(out)
	}
	return out
}

// field encodes c, which is a field of the object that w is about. Frozen is set inside what is Immutable.
func (e encoder) field(c *Field, w Change, at string, frozen bool) any {
	v, live, configured := w.Planned[c.Name], c.in(w.Live), !c.unset(w.Config[c.Name])
	switch {
	case c.Served && !configured && e.withWithdrawn && !frozen && w.Private.withdraws(c, at):
		v = w.Prior[c.Name]
		if v == nil {
			return nil
		}
	case c.Served && !configured:
		return e.served(c, w, at, frozen)
	case e.adopted && !configured && v != nil && live != nil && c.Type != Object:
		return ownersValue(v, w.Prior[c.Name], live)
	case c.LegacyDefault != nil && !configured && v != nil:
		return e.legacy(c, w, at, frozen)
	case v == nil && c.Always:
		return []any{}
	case c.unset(v), c.DefaultIsImplied && !configured && w.Live != nil && live == nil:
		return nil
	case v == Unknown:
		return v
	case c.Served:
		e.private.Written[at] = true
	}
	switch {
	case live != nil && w.Prior != nil && frozen && c.Atomic, live != nil && c.KeepIfRemoved && reflect.DeepEqual(v, w.Prior[c.Name]):
		// The first cannot have been meant to change. The second may be under ignore_changes, and stale.
		e.noteInside(c, w, at)
		return live
	case c.Type == Object:
		return e.entries(c, w, at, frozen)
	case live != nil && c.Collection == Set && c.holds(v, live):
		return live // in its order
	}
	if entries, ok := v.(map[string]any); ok {
		v = withoutNulls(entries)
	}
	return mapValues(v, func(item any) any {
		encoded, _ := c.Type.toJSON(c.orZero(item)) // Check has seen it
		return encoded
	})
}

// ownersValue is sent in place of a default, so that a value which is replaced whole keeps it too.
func ownersValue(planned, prior, live any) any {
	if prior != nil && !reflect.DeepEqual(prior, planned) {
		return nil // The configuration has dropped the field, so what it displaced comes back.
	}
	return live
}

// served encodes a Served field that the configuration does not set.
func (e encoder) served(c *Field, w Change, at string, frozen bool) any {
	// An apply removes what it stops sending, and an inherited object may have been sent anything.
	sent := w.Private.Written[at] || w.Private.Inherited
	stays := frozen || c.KeepIfRemoved && !w.Private.withdraws(c, at)
	live := c.in(w.Live)
	if !sent || !stays || live == nil {
		return nil
	}
	e.private.Written[at], e.private.Kept[at] = true, true
	return live
}

// legacy encodes a Legacy field that the plan has and the configuration does not.
func (e encoder) legacy(c *Field, w Change, at string, frozen bool) any {
	v, live := w.Planned[c.Name], c.in(w.Live)
	isDefault := v != Unknown && v == c.defaultIn(w.Config)
	// A default follows its neighbours, unless that would replace the object.
	if !isDefault || frozen {
		e.private.Kept[at] = true
	}
	switch {
	case isDefault:
		return v
	case v == Unknown:
		return live
	case w.Live != nil && live == nil:
		return nil
	}
	return v
}

func (e encoder) entries(c *Field, w Change, at string, frozen bool) any {
	planned := entriesOf(w.Planned[c.Name])
	out := make([]any, 0, len(planned))
	for i, item := range planned {
		entry, ok := item.(Value)
		if !ok {
			if item == Unknown {
				out = append(out, item)
			}
			continue
		}
		out = append(out, e.object(c, Change{
			Planned: entry,
			Config:  c.counterpart(entry, i, w.Config[c.Name]),
			Prior:   c.counterpart(entry, i, w.Prior[c.Name]),
			Live:    c.liveEntry(entry, i, c.in(w.Live)),
			Private: w.Private,
		}, c.place(at, entry, i), frozen))
	}
	return c.fromEntries(slices.Clip(out))
}

// noteInside notes the Served fields in a block that is sent as the server has it.
func (e encoder) noteInside(c *Field, w Change, at string) {
	if c.Type == Object {
		e.entries(c, w, at, true)
	}
}
