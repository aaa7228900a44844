package schema

import (
	"encoding/json"
	"maps"
	"reflect"
	"slices"
)

// Plan returns what the state will be once config is applied. Prior is nil for a new object. What the server sets keeps
// its prior value, unless mayChange, which may be nil, says that the write could change it.
func (f *Field) Plan(config, prior Value, private PrivateState, mayChange func(*Field) bool) Value {
	if mayChange == nil {
		mayChange = func(*Field) bool { return false }
		// No configuration can say that a field with a default is absent, so the defaults alone are no reason to write
		// to an imported object. They come with its first update.
		if private.Imported {
			planned := planner{private: private, mayChange: mayChange, keepsAbsent: true}.object(f, config, prior, prior, "", false)
			if reflect.DeepEqual(planned, prior) {
				return planned
			}
		}
	}
	return planner{private: private, mayChange: mayChange}.object(f, config, prior, prior, "", false)
}

// planner walks a tree. In its methods, path is a key of PrivateState, and immutable is set inside an Immutable block.
type planner struct {
	private   PrivateState
	mayChange func(*Field) bool
	// keyUnknown is set inside an entry whose key is not known yet, so that any prior entry may turn out to be its own.
	keyUnknown bool
	// keepsAbsent gives no default to a field that the prior entry lacks.
	keepsAbsent bool
}

// object plans one entry of a block. Prior is the prior entry with its key, and atIndex the one at its position.
func (p planner) object(f *Field, config, prior, atIndex Value, path string, immutable bool) Value {
	out := make(Value, len(config))
	for _, c := range f.Fields {
		v, had := config[c.Name], prior[c.Name]
		switch {
		case c.Mode == WriteOnly:
			continue
		case v == nil && c.serverMaySet():
			v = p.computed(c, prior, path+c.Name, c.isImmutable(immutable))
		case v == nil:
			v = p.defaulted(c, config, prior, path+c.Name, c.isImmutable(immutable))
		case v == Unknown || c.Mode == Computed:
			// It is planned as it is.
		case c.Type == Object:
			v = p.entries(c, v, had, atIndex[c.Name], path+c.Name, c.isImmutable(immutable))
		case had != nil && p.isSame(c, v, had) && reflect.DeepEqual(had, atIndex[c.Name]):
			// Terraform accepts a prior value in place of the configured one only at the same position.
			v = had
		}
		put(out, c.Name, v)
	}
	return out
}

// computed plans a field that the configuration leaves to the server.
func (p planner) computed(f *Field, prior Value, path string, immutable bool) any {
	resets := f.Mode == OptionalComputed && !immutable && p.private.resets(f, path)
	if prior == nil || resets || p.mayChange(f) {
		return Unknown
	}
	return prior[f.Name]
}

// defaulted plans a field that neither the configuration nor the server sets.
func (p planner) defaulted(f *Field, config, prior Value, path string, immutable bool) any {
	had, fallback := prior[f.Name], f.defaultIn(config)
	wouldReplace := immutable && prior != nil && had == nil
	switch {
	case p.keepsAbsent && had == nil:
		return nil
	case f.DefaultFrom != nil && wouldReplace:
		return nil // A default that another argument's change calls for is not worth a new object.
	case f.LegacyDefault == nil:
		return fallback
	case p.keyUnknown:
		return Unknown
	case !p.private.keepsLegacy(f, path, had) || had == fallback:
		return fallback
	case p.mayChange(f):
		return Unknown // The write may make a new object, which gets no legacy default.
	}
	return had
}

func (p planner) entries(f *Field, config, prior, atIndex any, path string, immutable bool) any {
	entries := slices.Clone(Entries(config))
	for i, item := range entries {
		entry, ok := item.(Value)
		if !ok {
			continue
		}
		inner := p
		_, known := f.key(entry)
		if f.Keys != nil && !known && prior != nil {
			inner.keyUnknown = true
		}
		was := f.findIndex(entry, i, prior)
		entries[i] = inner.object(f, entry, entryAt(prior, was), entryAt(atIndex, i), f.entryPath(path, entry, was), immutable)
	}
	// Terraform orders a set by its content, which defaults change.
	if f.Collection == Set && sameSet(entries, Entries(prior), reflect.DeepEqual) {
		return prior
	}
	return f.fromEntries(entries)
}

// isSame reports whether a configured argument may be planned as the prior one.
func (p planner) isSame(f *Field, configured, prior any) bool {
	return f.sameMeaning(configured, prior) || p.private.Imported && isReencoded(configured, prior)
}

// isReencoded reports whether configured is what jsonencode makes of the JSON in prior. Terraform writes such a string
// so in the configuration that it generates for an import, whatever spaces and order of keys it had.
func isReencoded(configured, prior any) bool {
	text, _ := prior.(string)
	var decoded any
	if json.Unmarshal([]byte(text), &decoded) != nil {
		return false
	}
	switch decoded.(type) {
	case map[string]any, []any:
		encoded, _ := json.Marshal(decoded) // It was decoded from JSON.
		return configured == string(encoded)
	}
	return false
}

// sameMeaning reports whether two arguments are forms of one value, such as "0.5" and "500m".
func (f *Field) sameMeaning(a, b any) bool {
	hasSeveralForms := slices.Contains([]Type{Quantity, Octal, YAMLObject, JSONObject, Documents}, f.Type)
	if !hasSeveralForms && !f.Sorted {
		return false
	}
	return f.matches(a, mapValues(b, func(item any) any {
		encoded, _ := f.Type.toJSON(item)
		return encoded
	}))
}

// ResolveUnknowns replaces what is Unknown in a plan with what the live object has. With no object, it becomes null.
func (f *Field) ResolveUnknowns(planned Value, live map[string]any) Value {
	return f.resolveUnknowns(planned, f.liveObject(live))
}

func (f *Field) resolveUnknowns(planned Value, live map[string]any) Value {
	out := maps.Clone(planned)
	for _, c := range f.Fields {
		switch v := planned[c.Name]; {
		case v == Unknown:
			put(out, c.Name, c.decodeFrom(live))
		case c.Type == Object && !Known(v):
			put(out, c.Name, c.mapEntries(v, func(i int, entry Value) Value {
				return c.resolveUnknowns(entry, c.findLiveToRead(entry, i, c.liveIn(live)))
			}))
		}
	}
	return out
}
