package apply

import (
	"maps"
	"slices"

	"terraform-provider-farrier/internal/base/field"
	"terraform-provider-farrier/internal/engine/managedfields"
	objectpath "terraform-provider-farrier/internal/engine/path"
)

// place is where a walk over an applied document stands.
type place struct {
	path   field.Path
	layout managedfields.Layout
	// mask marks the write-only values below. Around them only the configured fields are looked at, even where the
	// server merges whole values, so that no write-only value is copied along with its neighbours.
	mask Mask
	// veiled is set inside a list that has write-only values in places that the mask does not tell. Its plain fields
	// are compared, but none of its live values is copied.
	veiled bool
}

func (p place) field(name string) place {
	return place{path: p.path.Child(name), layout: p.layout.Field(name), mask: p.mask[name], veiled: p.veiled}
}

// name is that of the field at which the walk stands, if it stands at one.
func (p place) name() string {
	if len(p.path) == 0 {
		return ""
	}
	name, _ := p.path[len(p.path)-1].(string)
	return name
}

// open goes into a masked list whose entries have keys. It reports false for any other masked value.
func (p place) open(want any) (place, bool) {
	if !p.mask.isValue() {
		return p, true
	}
	list, _ := want.([]any)
	p.mask, p.veiled = nil, true
	return p, len(list) > 0 && p.identity(list) != nil
}

func (p place) identity(list []any) objectpath.Identity {
	keys, _ := p.layout.Keys()
	return objectpath.IdentityOf(p.name(), list, keys)
}

// nearSecrets reports whether a live value here may be, or hold, a write-only one.
func (p place) nearSecrets() bool { return p.mask != nil || p.veiled }

func (p place) whole() bool { return p.layout.Whole && !p.nearSecrets() }

// entries pairs the wanted entries of a list with the live ones, unless the list counts as one value.
func (p place) entries(want, live []any) (paired []any, places []place, ok bool) {
	keys, merged := p.layout.Keys()
	if !merged && !p.nearSecrets() {
		return nil, nil, false
	}
	paired = entriesAt(live, p.identity(want).Pair(want, live))
	for i, item := range want {
		at := place{path: p.path.Child(i), mask: p.mask[objectpath.NameOf(item)], veiled: p.veiled}
		if merged {
			at.layout = p.layout.At(managedfields.ListElement(keys, paired[i]))
		}
		places = append(places, at)
	}
	return paired, places, true
}

// project gives the server's spelling of what was applied: the parts of live that want sets, in want's shape. It is
// the baseline against which later states are compared, so defaults and normalised values are never drift.
func project(want, live any, at place) any {
	at, ok := at.open(want)
	if !ok {
		return nil
	}
	switch want := want.(type) {
	case map[string]any:
		if found, ok := live.(map[string]any); ok && !at.whole() {
			projected := make(map[string]any, len(want))
			for key, child := range want {
				if value := project(child, found[key], at.field(key)); value != nil {
					projected[key] = value
				}
			}
			return projected
		}
	case []any:
		found, _ := live.([]any)
		if paired, places, ok := at.entries(want, found); ok {
			for i := range want {
				paired[i] = project(want[i], paired[i], places[i])
			}
			return paired
		}
	}
	if at.mask != nil || at.veiled && !equal(want, live) {
		return nil
	}
	return live
}

// comparison finds the applied fields whose live value is no longer the baseline's.
type comparison struct {
	ignored []field.Path
	drift   []string
}

// current gives want with each drifted field replaced by its live value, and notes the paths of those fields.
func (c *comparison) current(want, base, live any, at place) any {
	at, ok := at.open(want)
	// What a veiled place has no baseline for was not as configured even when it was written.
	unknown := !ok || at.veiled && base == nil
	if unknown || slices.ContainsFunc(c.ignored, func(path field.Path) bool { return slices.Equal(path, at.path) }) {
		return want
	}
	switch want := want.(type) {
	case map[string]any:
		return c.currentMap(want, base, live, at)
	case []any:
		return c.currentList(want, base, live, at)
	}
	return c.currentValue(want, base, live, at)
}

func (c *comparison) currentValue(want, base, live any, at place) any {
	if equal(base, live) || at.mask != nil {
		return want
	}
	c.drift = append(c.drift, at.path.String())
	if at.veiled {
		return want
	}
	return live
}

func (c *comparison) currentMap(want map[string]any, base, live any, at place) any {
	before, _ := base.(map[string]any)
	found, isMap := live.(map[string]any)
	// The server leaves out a map that has lost its last key. What is missing then is the key.
	if !isMap && (live != nil || len(before) == 0 || len(want) == 0) {
		return c.currentValue(want, base, live, at)
	}
	keys := slices.Collect(maps.Keys(want))
	if at.whole() {
		keys = slices.AppendSeq(slices.AppendSeq(keys, maps.Keys(before)), maps.Keys(found))
	}
	slices.Sort(keys)

	current := make(map[string]any, len(want))
	for _, key := range slices.Compact(keys) {
		if value := c.current(want[key], before[key], found[key], at.field(key)); value != nil {
			current[key] = value
		}
	}
	return current
}

func (c *comparison) currentList(want []any, base, live any, at place) any {
	before, _ := base.([]any)
	found, _ := live.([]any)
	if len(before) == 0 && len(found) == 0 {
		return want
	}
	paired, places, ok := at.entries(want, found)
	if !ok {
		if len(before) != len(want) || len(found) != len(want) {
			return c.currentValue(want, base, live, at)
		}
		paired = found
		for i := range want {
			places = append(places, place{path: at.path.Child(i), layout: managedfields.Layout{Whole: true}})
		}
	}

	// A missing entry leaves a null, because Terraform knows the sensitive parts of a list by their index.
	current := make([]any, len(want))
	for i := range want {
		var was any
		if i < len(before) {
			was = before[i]
		}
		if paired[i] == nil && was != nil && !places[i].mask.isValue() {
			c.drift = append(c.drift, places[i].path.String())
			continue
		}
		current[i] = c.current(want[i], was, paired[i], places[i])
	}
	return current
}
