package schema

import (
	"maps"
	"reflect"
	"slices"
)

// NormalizeInherited brings arguments that came from an import or another provider closer to what someone would have written. It
// drops the blocks that the server adds by itself, and gives Local fields their defaults.
func (f *Field) NormalizeInherited(v Value) Value {
	return f.rewrite(v, func(c *Field, v any) any {
		switch {
		case v == nil && (c.Local || c.DefaultIsImplied):
			return c.Default
		case c.ServerAdded && c.onlyDefaults(v):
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
		case c.Type == Object || c.ReadOnly:
			return v
		case c.hasDefault() && v != "", c.LegacyDefault != nil && v == c.LegacyDefault:
			return v
		case isMap && len(entries) == 0, !isMap && empty(v):
			return nil
		}
		return v
	})
}

// WithoutComputed guesses the configuration behind a state: it drops what the server may have supplied.
func (f *Field) WithoutComputed(v Value) Value {
	return f.rewrite(v, func(c *Field, v any) any {
		if c.ReadOnly || c.Served {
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
		if c.Type == Object && !c.ReadOnly && item != nil {
			entries := []any{}
			for _, entry := range entriesOf(item) {
				object, _ := entry.(Value)
				entries = append(entries, c.rewrite(object, change))
			}
			item = c.fromEntries(entries)
		}
		put(out, c.Name, change(c, item))
	}
	return out
}

func (f *Field) onlyDefaults(v any) bool {
	if f.Type != Object {
		return v == nil || f.Served || reflect.DeepEqual(v, f.Default) || reflect.DeepEqual(v, f.LegacyDefault)
	}
	for _, item := range entriesOf(v) {
		entry, _ := item.(Value)
		for _, c := range f.Fields {
			if !c.onlyDefaults(entry[c.Name]) {
				return false
			}
		}
	}
	return true
}

// WithRemoved returns planned, and with it all that prior has and planned removes. Those are the fields to take from an
// inherited object's earlier managers, since an apply removes only what nobody else owns. What the server supplies or
// could not remove is left out, and so, if asked, is what is Shared.
func (f *Field) WithRemoved(prior, planned Value, leaveShared bool) Value {
	out := maps.Clone(planned)
	for _, c := range f.Fields {
		had, v := prior[c.Name], planned[c.Name]
		switch {
		case had == nil || c.Immutable || c.Shared && leaveShared || c.Served && c.Collection != Map:
		case c.Type == Object && !c.ReadOnly && !c.Atomic:
			put(out, c.Name, c.overlayEntries(had, v, leaveShared))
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

func (f *Field) overlayEntries(had, planned any, leaveShared bool) any {
	entries := slices.Clone(entriesOf(planned))
	for i, item := range entries {
		if entry, ok := item.(Value); ok {
			entries[i] = f.WithRemoved(f.counterpart(entry, i, had), entry, leaveShared)
		}
	}
	for i, item := range entriesOf(had) {
		if entry, ok := item.(Value); ok && f.counterpart(entry, i, entries) == nil {
			entries = append(entries, entry)
		}
	}
	return f.fromEntries(entries)
}
