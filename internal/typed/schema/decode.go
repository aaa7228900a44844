package schema

// Decode reads all of an object that the tree has a place for. Inside a Computed block, what the object lacks reads as
// zero rather than null, so that expressions need not guard each step.
func (f *Field) Decode(live map[string]any) Value {
	live = f.liveObject(live)
	out := Value{}
	for _, c := range f.Fields {
		if !c.isRead() {
			continue
		}
		v := c.decodeFrom(live)
		if v == nil && f.Mode == Computed && c.Type != Object {
			v = map[Collection]any{Single: c.Type.zero(), List: []any{}, Set: []any{}, Map: map[string]any{}}[c.Collection]
		}
		put(out, c.Name, v)
	}
	return out
}

// decodeFrom reads the field from the enclosing JSON object.
func (f *Field) decodeFrom(parent map[string]any) any {
	if f.From != nil {
		return f.From(parent)
	}
	return f.decode(f.liveIn(parent))
}

func (f *Field) decode(live any) any {
	switch {
	case live == nil && f.DefaultIsImplied:
		return f.Default
	case live == nil:
		return nil
	case f.Type.isObjectText():
		return f.Type.fromJSON(live)
	case f.Type != Object:
		return mapValues(live, f.Type.fromJSON)
	case len(Entries(live)) == 0:
		return nil
	}
	return f.mapEntries(live, func(_ int, entry Value) Value { return f.Decode(entry) })
}

// liveIn returns the field's part of the enclosing JSON object.
func (f *Field) liveIn(parent map[string]any) any {
	switch {
	case parent == nil:
		return nil
	case f.JSON == "":
		return parent
	}
	return parent[f.JSON]
}

// liveObject returns the JSON of one entry of a block, laid out as the tree expects.
func (f *Field) liveObject(live any) map[string]any {
	object, _ := live.(map[string]any)
	if object != nil && f.FromJSON != nil {
		return f.FromJSON(object)
	}
	return object
}
