package schema

import (
	"slices"
	"strings"
)

// Option is one way in which a field departs from what reflection gives. Field documents what each flag means.
type Option func(*Field)

// Marks that set one flag.
var (
	Required          Option = func(f *Field) { f.Required = true }
	Optional          Option = func(f *Field) { f.Required = false }
	Sensitive         Option = func(f *Field) { f.Sensitive = true }
	Volatile          Option = func(f *Field) { f.Volatile = true }
	ZeroIsUnset       Option = func(f *Field) { f.ZeroIsUnset = true }
	Atomic            Option = func(f *Field) { f.Atomic = true }
	AtomicEvenIfEmpty Option = func(f *Field) { f.Always = true }
	Immutable         Option = func(f *Field) { f.Immutable = true }
	Mutable           Option = func(f *Field) { f.Mutable = true }
	KeepIfRemoved     Option = func(f *Field) { f.KeepIfRemoved = true }
	Shared            Option = func(f *Field) { f.Shared = true }
	ServerAdded       Option = func(f *Field) { f.ServerAdded = true }
	AsSet             Option = func(f *Field) { f.Collection = Set }
)

// OptionalComputed leaves the field to the server unless the configuration sets it.
func OptionalComputed(f *Field) {
	f.Served, f.Required, f.Default, f.DefaultIsImplied = true, false, nil, false
	f.ZeroIsUnset = f.ZeroIsUnset || !f.Pointer && f.Collection == Single
}

// Computed leaves the field, and all inside it, to the server.
func Computed(f *Field) {
	f.ReadOnly, f.Required, f.Served, f.Default, f.DefaultIsImplied = true, false, false, nil, false
	f.LegacyDefault, f.DefaultFrom = nil, nil
	eachChild(f, Computed)
}

// AsAttributes has the block, and all inside it, written as attributes.
func AsAttributes(f *Field) {
	if f.Type == Object {
		f.Style = Attribute
		eachChild(f, AsAttributes)
	}
}

func eachChild(f *Field, mark Option) {
	f.Fields = slices.Clone(f.Fields)
	for i, child := range f.Fields {
		f.Fields[i] = child.With("", mark)
	}
}

// Singular names a repeated block for one of its entries.
func Singular(f *Field) {
	switch {
	case strings.HasSuffix(f.Name, "ies"):
		f.Name = strings.TrimSuffix(f.Name, "ies") + "y"
	case strings.HasSuffix(f.Name, "sses"):
		f.Name = strings.TrimSuffix(f.Name, "es")
	default:
		f.Name = strings.TrimSuffix(f.Name, "s")
	}
}

// Omit leaves the field out. It is for a Table; in a tree, use Without.
func Omit(f *Field) { f.Name = "" }

// Named renames the argument.
func Named(name string) Option { return func(f *Field) { f.Name = name } }

// Described replaces the description.
func Described(text string) Option { return func(f *Field) { f.Description = text } }

// As changes the form.
func As(form Type) Option { return func(f *Field) { f.Type = form } }

// MergeKeys names the arguments that identify a list's entries.
func MergeKeys(names ...string) Option { return func(f *Field) { f.Keys, f.Atomic = names, false } }

// IdentifiedBy names the arguments by which to recognise the entries of a list that is owned whole.
func IdentifiedBy(names ...string) Option { return func(f *Field) { f.Keys = names } }

// Default gives the field a value of our own, which is always sent.
func Default(value any) Option {
	return func(f *Field) { f.Default, f.Required, f.DefaultIsImplied = widened(value), false, false }
}

// DefaultFrom gives the field a default that depends on its neighbours.
func DefaultFrom(choose func(config Value) any) Option {
	return func(f *Field) { f.DefaultFrom = choose }
}

// LegacyDefault leaves the field to Kubernetes, except in a block that was given this value without asking for it.
func LegacyDefault(value any) Option {
	return func(f *Field) { f.LegacyDefault, f.Required = widened(value), false }
}

// widened turns an untyped constant into a Value's number.
func widened(value any) any {
	if n, ok := value.(int); ok {
		return int64(n)
	}
	return value
}

// ImpliedDefault gives the field a default that means the same to Kubernetes as no value.
func ImpliedDefault(value any) Option {
	return func(f *Field) {
		Default(value)(f)
		f.DefaultIsImplied = true
	}
}

// Adding gives the block more fields.
func Adding(fields ...*Field) Option {
	return func(f *Field) {
		f.Fields = slices.Concat(f.Fields, fields)
		sortFields(f.Fields)
	}
}

// Without takes fields from the block.
func Without(names ...string) Option {
	return func(f *Field) {
		f.Fields = slices.DeleteFunc(slices.Clone(f.Fields), func(c *Field) bool { return slices.Contains(names, c.Name) })
	}
}

// Only takes all other fields from the block.
func Only(names ...string) Option {
	return func(f *Field) {
		f.Fields = slices.DeleteFunc(slices.Clone(f.Fields), func(c *Field) bool { return !slices.Contains(names, c.Name) })
	}
}

// Converted sets ToJSON and FromJSON. Either may be nil.
func Converted(toJSON, fromJSON func(map[string]any) map[string]any) Option {
	return func(f *Field) { f.ToJSON, f.FromJSON = toJSON, fromJSON }
}
