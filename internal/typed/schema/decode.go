package schema

// Decode reads all of an object that the tree has a place for. Inside a ReadOnly block, what the object lacks reads as
// zero rather than null, so that expressions need not guard each step.
func (f *Field) Decode(live map[string]any) Value {
	live = f.view(live)
	out := Value{}
	for _, c := range f.Fields {
		if c.Local && c.From == nil || c.WriteOnly {
			continue
		}
		v := c.decode(live)
		if v == nil && f.ReadOnly && c.Type != Object {
			v = map[Collection]any{Single: c.Type.zero(), List: []any{}, Set: []any{}, Map: map[string]any{}}[c.Collection]
		}
		put(out, c.Name, v)
	}
	return out
}

// decode reads the field from the enclosing object.
func (f *Field) decode(parent map[string]any) any {
	if f.From != nil {
		return f.From(parent)
	}
	return f.decodeJSON(f.in(parent))
}

func (f *Field) decodeJSON(live any) any {
	switch {
	case live == nil && f.DefaultIsImplied:
		return f.Default
	case live == nil:
		return nil
	case f.Type != Object:
		return mapValues(live, f.Type.fromJSON)
	}
	var entries []any
	for _, item := range entriesOf(live) {
		object, _ := item.(map[string]any)
		entries = append(entries, f.Decode(object))
	}
	if entries == nil {
		return nil
	}
	return f.fromEntries(entries)
}
