package schema

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
)

// Change is everything that decides what is sent for an object.
type Change struct {
	Planned Value
	// Config tells the planned values that someone wrote from those that were only read back. Nil means Planned.
	Config Value

	// An update also has the prior state, the live object and the private state. With them, Encode changes nothing that
	// means the same already, since any change to a pod template restarts its pods.
	Prior   Value
	Live    map[string]any
	Private PrivateState

	// IncludeRemoved adds Prior's OptionalComputed values that were removed from the configuration. See WithRemoved.
	IncludeRemoved bool
	// Adopted says that Live is someone else's, whose values no default may overwrite.
	Adopted bool
}

// Encode returns the JSON to apply, and the private state to keep once it is applied.
func (f *Field) Encode(change Change) (map[string]any, PrivateState, error) {
	problems := f.Validate(change.Planned)
	if len(problems) > 0 {
		return nil, PrivateState{}, problems[0]
	}
	if change.Config == nil {
		change.Config = change.Planned
	}
	e := newEncoder()
	return e.object(f, change, "", false), e.next, nil
}

// encoder walks a tree. In its methods, the Change is narrowed to the block in hand, path is a key of PrivateState, and
// immutable is set inside an Immutable block.
type encoder struct {
	next PrivateState
	skip func(f *Field, v any) bool
}

func newEncoder() encoder {
	return encoder{
		next: PrivateState{Written: map[string]bool{}, Kept: map[string]bool{}},
		skip: func(*Field, any) bool { return false },
	}
}

func (e encoder) object(f *Field, change Change, path string, immutable bool) map[string]any {
	out := map[string]any{}
	hasContent := false
	for _, c := range f.Fields {
		if !c.IsSent() || e.skip(c, change.Planned[c.Name]) {
			continue
		}
		encoded := e.field(c, change, path+c.Name, c.isImmutable(immutable))
		if encoded == nil {
			continue
		}
		isBlank := isZero(encoded) && !c.Type.isObjectText()
		hasContent = hasContent || change.Config[c.Name] != nil || !isBlank
		entries, _ := encoded.(map[string]any)
		if c.JSON == "" {
			maps.Copy(out, entries)
		} else if earlier, ok := out[c.JSON].(map[string]any); ok {
			maps.Copy(earlier, entries) // Two arguments may fill one map.
		} else {
			out[c.JSON] = encoded
		}
	}
	if !hasContent && change.Live == nil && change.Config != nil {
		// A new block with nothing in it gets no zero defaults, as with hashicorp's provider.
		maps.DeleteFunc(out, func(_ string, v any) bool {
			_, isList := v.([]any)
			return !isList
		})
	}
	if f.ToJSON != nil {
		return f.ToJSON(out)
	}
	return out
}

// field decides whether a field of the block is sent, and returns its JSON or nil.
func (e encoder) field(f *Field, change Change, path string, immutable bool) any {
	planned, live := change.Planned[f.Name], f.liveIn(change.Live)
	configured := !f.isUnset(change.Config[f.Name])
	defaulted := !configured && planned != nil
	othersValue := change.Adopted && live != nil && f.Type != Object
	impliedAlready := f.DefaultIsImplied && change.Live != nil && live == nil
	switch {
	case f.Mode == OptionalComputed && !configured:
		return e.leftToServer(f, change, path, immutable)
	case defaulted && othersValue:
		return adoptedValue(planned, change.Prior[f.Name], live)
	case defaulted && f.LegacyDefault != nil:
		return e.legacyDefault(f, change, path, immutable)
	case planned == nil && f.Ownership == AtomicEvenIfEmpty:
		return []any{}
	case f.isUnset(planned), defaulted && impliedAlready:
		return nil
	case f.OmitZero && isZero(planned) && live == nil:
		return nil
	case planned == Unknown:
		return planned
	case f.Mode == OptionalComputed:
		e.next.Written[path] = true
	}
	return e.value(f, planned, change, path, immutable)
}

// value encodes v, or returns the live JSON where that must stay as it is.
func (e encoder) value(f *Field, v any, change Change, path string, immutable bool) any {
	live := f.liveIn(change.Live)
	// Had an immutable value been meant to change, the plan would have replaced the object.
	cannotChange := change.Prior != nil && immutable && f.isAtomic()
	// Under ignore_changes, the planned value is the prior one, which an autoscaler may have changed since.
	maybeIgnored := f.KeepIfRemoved && reflect.DeepEqual(v, change.Prior[f.Name])
	switch {
	case live != nil && (cannotChange || maybeIgnored):
		if f.Type == Object {
			e.entries(f, change, path, true) // Only to note the fields inside it in the private state.
		}
		return live
	case f.Type == Object:
		return e.entries(f, change, path, immutable)
	case live != nil && f.keepsEquivalent() && f.matches(v, live):
		return live
	case f.Sorted:
		v = slices.SortedFunc(slices.Values(Entries(v)), func(a, b any) int { return strings.Compare(fmt.Sprint(a), fmt.Sprint(b)) })
	}
	if entries, ok := v.(map[string]any); ok {
		v = withoutNulls(entries)
	}
	return mapValues(v, func(item any) any {
		encoded, _ := f.Type.toJSON(f.orZero(item)) // Validate has accepted it.
		return encoded
	})
}

// adoptedValue takes the place of a default in an adopted object. The live value is sent rather than left out, so that
// it survives in a block that is replaced whole.
func adoptedValue(planned, prior, live any) any {
	if prior != nil && !reflect.DeepEqual(prior, planned) {
		return nil // The field was removed from the configuration, so the value from before the adoption comes back.
	}
	return live
}

// leftToServer encodes an OptionalComputed field that is not configured.
func (e encoder) leftToServer(f *Field, change Change, path string, immutable bool) any {
	prior, live := change.Prior[f.Name], f.liveIn(change.Live)
	if !immutable && change.Private.resets(f, path) {
		if change.IncludeRemoved && prior != nil {
			return e.value(f, prior, change, path, immutable)
		}
		return nil
	}
	// An apply removes what it stops sending, and an inherited object may have been sent anything.
	wasSent := change.Private.Written[path] || change.Private.Imported
	mustStay := immutable || f.KeepIfRemoved
	if !wasSent || !mustStay || live == nil {
		return nil
	}
	e.next.Written[path], e.next.Kept[path] = true, true
	return live
}

// legacyDefault encodes a field with a legacy default that is planned but not configured.
func (e encoder) legacyDefault(f *Field, change Change, path string, immutable bool) any {
	planned, live := change.Planned[f.Name], f.liveIn(change.Live)
	isDefault := planned != Unknown && planned == f.defaultIn(change.Config)
	// A default from DefaultFrom follows the block's other arguments, unless that would replace the object.
	if !isDefault || immutable {
		e.next.Kept[path] = true
	}
	switch {
	case isDefault:
		return planned
	case planned == Unknown:
		return live
	case change.Live != nil && live == nil:
		return nil
	}
	return planned
}

func (e encoder) entries(f *Field, change Change, path string, immutable bool) any {
	planned := Entries(change.Planned[f.Name])
	out := make([]any, 0, len(planned))
	for i, item := range planned {
		if item == Unknown {
			out = append(out, item)
		}
		entry, ok := item.(Value)
		if !ok {
			continue
		}
		inner := change
		inner.Planned = entry
		inner.Config = f.findEntry(entry, i, change.Config[f.Name])
		inner.Prior = f.findEntry(entry, i, change.Prior[f.Name])
		inner.Live = f.findLive(entry, i, f.liveIn(change.Live))
		out = append(out, e.object(f, inner, f.entryPath(path, entry, i), immutable))
	}
	return f.fromEntries(slices.Clip(out))
}
