package schema

import (
	"maps"
	"reflect"
	"slices"
)

// NormalizeImported brings a state from an import or a move closer to what someone would have configured. It drops the
// blocks that the server adds by itself, and fills in the defaults that no object holds.
func (f *Field) NormalizeImported(v Value) Value {
	return f.rewrite(v, func(c *Field, v any) any {
		switch {
		case v == nil && (c.isProviderOnly() || c.DefaultIsImplied):
			return c.Default
		case c.ServerAdded && c.hasOnlyDefaults(v):
			return nil
		}
		return v
	})
}

// WithoutZeros drops the zero values that state written by Terraform's older SDK has in place of nulls.
func (f *Field) WithoutZeros(v Value) Value {
	return f.rewrite(v, func(c *Field, v any) any {
		entries, isMap := v.(map[string]any)
		switch {
		case c.Type == Object || c.Mode == Computed:
			return v
		case c.hasDefault() && v != "", c.LegacyDefault != nil && v == c.LegacyDefault:
			return v // An omitted field would have had its default, so this zero is meant.
		case isMap && len(entries) == 0, !isMap && isZero(v):
			return nil
		}
		return v
	})
}

// WithoutComputed guesses the configuration behind a state: it drops what the server may have set.
func (f *Field) WithoutComputed(v Value) Value {
	return f.rewrite(v, func(c *Field, v any) any {
		if c.serverMaySet() {
			return nil
		}
		return v
	})
}

// rewrite returns a copy of v with change applied to every field, innermost first.
func (f *Field) rewrite(v Value, change func(c *Field, v any) any) Value {
	out := Value{}
	for _, c := range f.Fields {
		item := v[c.Name]
		if c.Type == Object && c.Mode != Computed && item != nil {
			item = c.mapEntries(item, func(_ int, entry Value) Value { return c.rewrite(entry, change) })
		}
		put(out, c.Name, change(c, item))
	}
	return out
}

func (f *Field) hasOnlyDefaults(v any) bool {
	if f.Type != Object {
		isDefault := reflect.DeepEqual(v, f.Default) || reflect.DeepEqual(v, f.LegacyDefault)
		return v == nil || isDefault || f.Mode == OptionalComputed
	}
	for _, item := range Entries(v) {
		entry, _ := item.(Value)
		for _, c := range f.Fields {
			if !c.hasOnlyDefaults(entry[c.Name]) {
				return false
			}
		}
	}
	return true
}

// WithRemoved returns planned, together with all that it removes from prior. Those are the fields to take over from an
// inherited object's earlier managers, since an apply removes only what nobody else owns. What the server sets or
// could not remove is left out, and so, if asked, is what is Shared.
func (f *Field) WithRemoved(prior, planned Value, leaveShared bool) Value {
	out := maps.Clone(planned)
	for _, c := range f.Fields {
		had, v := prior[c.Name], planned[c.Name]
		leftToOthers := c.Ownership == Shared && leaveShared
		leftToServer := c.Mode == OptionalComputed && c.Collection != Map
		switch {
		case had == nil, c.Mutability == Immutable, leftToOthers, leftToServer:
			continue
		case c.Type == Object && c.Mode != Computed && !c.isAtomic():
			put(out, c.Name, c.entriesWithRemoved(had, v, leaveShared))
		case v == nil:
			out[c.Name] = had
		case c.Collection == Map && v != Unknown:
			entries := maps.Clone(had.(map[string]any))
			maps.Copy(entries, v.(map[string]any))
			out[c.Name] = entries
		}
	}
	return out
}

func (f *Field) entriesWithRemoved(prior, planned any, leaveShared bool) any {
	entries := slices.Clone(Entries(planned))
	for i, item := range entries {
		if entry, ok := item.(Value); ok {
			entries[i] = f.WithRemoved(f.findEntry(entry, i, prior), entry, leaveShared)
		}
	}
	for i, item := range Entries(prior) {
		if entry, ok := item.(Value); ok && f.findEntry(entry, i, entries) == nil {
			entries = append(entries, entry)
		}
	}
	return f.fromEntries(entries)
}
