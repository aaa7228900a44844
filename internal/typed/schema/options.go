package schema

import (
	"slices"
	"strings"
)

// Option changes a field: see Field.With and Overrides.Add. Besides those in this file, every Type, Collection, Mode,
// Style, Mutability and Ownership is an Option that sets itself.
type Option interface{ apply(f *Field) }

type Edit func(f *Field)

func (edit Edit) apply(f *Field)    { edit(f) }
func (t Type) apply(f *Field)       { f.Type = t }
func (c Collection) apply(f *Field) { f.Collection = c }
func (m Mutability) apply(f *Field) { f.Mutability = m }
func (o Ownership) apply(f *Field)  { f.Ownership = o }

// apply drops the defaults of a field that is left to the server. Computed holds for all inside a block too.
func (m Mode) apply(f *Field) {
	f.Mode = m
	if f.serverMaySet() {
		f.Default, f.DefaultIsImplied = nil, false
	}
	if m == OptionalComputed && !f.Pointer && f.Collection == Single {
		f.ZeroIsUnset = true // The server takes this zero for an absent field, and fills it in.
	}
	if m == Computed {
		f.LegacyDefault, f.DefaultFrom = nil, nil
		Children(m)(f)
	}
}

// apply sets the style of a block and of all inside it.
func (s Style) apply(f *Field) {
	if f.Type == Object {
		f.Style = s
		Children(s)(f)
	}
}

// Options that set the Field's flag of the same name.
var (
	Sensitive     Edit = func(f *Field) { f.Sensitive = true }
	ZeroIsUnset   Edit = func(f *Field) { f.ZeroIsUnset = true }
	KeepIfRemoved Edit = func(f *Field) { f.KeepIfRemoved = true }
	OmitZero      Edit = func(f *Field) { f.OmitZero = true }
	Sorted        Edit = func(f *Field) { f.Sorted = true }
	ServerAdded   Edit = func(f *Field) { f.ServerAdded = true }
)

// Omit leaves a field out of every tree. It is for Overrides; in one tree, use Without.
var Omit = Named("")

// Singular names a repeated block for one of its entries.
var Singular Edit = func(f *Field) {
	switch {
	case strings.HasSuffix(f.Name, "ies"):
		f.Name = strings.TrimSuffix(f.Name, "ies") + "y"
	case strings.HasSuffix(f.Name, "sses"):
		f.Name = strings.TrimSuffix(f.Name, "es")
	default:
		f.Name = strings.TrimSuffix(f.Name, "s")
	}
}

func Named(name string) Edit { return func(f *Field) { f.Name = name } }

// NestedAs makes a tree a block, with the same name as an argument and in JSON.
func NestedAs(name string) Edit { return func(f *Field) { f.Name, f.JSON = name, name } }

func Described(text string) Edit { return func(f *Field) { f.Description = text } }

// MergeKeys makes a list Granular, and names the arguments that identify its entries.
func MergeKeys(names ...string) Edit { return func(f *Field) { f.Keys, f.Ownership = names, Granular } }

// IdentifiedBy names the arguments by which to recognise the entries of a list that stays Atomic.
func IdentifiedBy(names ...string) Edit { return func(f *Field) { f.Keys = names } }

func From(compute func(parent map[string]any) any) Edit { return func(f *Field) { f.From = compute } }

// Converted sets ToJSON and FromJSON. Either may be nil.
func Converted(toJSON, fromJSON func(map[string]any) map[string]any) Edit {
	return func(f *Field) { f.ToJSON, f.FromJSON = toJSON, fromJSON }
}

// Default gives the field a default that is always sent.
func Default(value any) Edit {
	return func(f *Field) {
		f.Default, f.DefaultIsImplied = intToInt64(value), false
		f.stopRequiring()
	}
}

// ImpliedDefault gives the field a default that means the same to Kubernetes as no value.
func ImpliedDefault(value any) Edit {
	return func(f *Field) {
		Default(value)(f)
		f.DefaultIsImplied = true
	}
}

// DefaultFrom gives the field a default that depends on the other arguments of its block.
func DefaultFrom(choose func(config Value) any) Edit {
	return func(f *Field) { f.DefaultFrom = choose }
}

func LegacyDefault(value any) Edit {
	return func(f *Field) {
		f.LegacyDefault = intToInt64(value)
		f.stopRequiring()
	}
}

func (f *Field) stopRequiring() {
	if f.Mode == Required {
		f.Mode = Optional
	}
}

// intToInt64 turns an untyped constant into a Value's number.
func intToInt64(value any) any {
	if n, ok := value.(int); ok {
		return int64(n)
	}
	return value
}

// Children applies an option to each of the block's fields.
func Children(option Option) Edit {
	return func(f *Field) {
		f.Fields = slices.Clone(f.Fields)
		for i, child := range f.Fields {
			f.Fields[i] = child.With("", option)
		}
	}
}

// Adding gives the block more fields.
func Adding(fields ...*Field) Edit {
	return func(f *Field) {
		f.Fields = slices.Concat(f.Fields, fields)
		sortFields(f.Fields)
	}
}

// Without takes fields from the block.
func Without(names ...string) Edit {
	return func(f *Field) {
		f.Fields = slices.DeleteFunc(slices.Clone(f.Fields), func(c *Field) bool { return slices.Contains(names, c.Name) })
	}
}

// Only takes all other fields from the block.
func Only(names ...string) Edit {
	return func(f *Field) {
		f.Fields = slices.DeleteFunc(slices.Clone(f.Fields), func(c *Field) bool { return !slices.Contains(names, c.Name) })
	}
}
