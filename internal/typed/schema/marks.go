package schema

import (
	"slices"
	"strings"
)

// Mark is one way in which a field departs from what reflection gives. Field documents what each flag means.
type Mark func(*Field)

// Marks that set one flag.
var (
	Required   Mark = func(f *Field) { f.Required = true }
	Optional   Mark = func(f *Field) { f.Required = false }
	Sensitive  Mark = func(f *Field) { f.Sensitive = true }
	Volatile   Mark = func(f *Field) { f.Volatile = true }
	Blank      Mark = func(f *Field) { f.Blank = true }
	Atomic     Mark = func(f *Field) { f.Atomic = true }
	Always     Mark = func(f *Field) { f.Always = true }
	Immutable  Mark = func(f *Field) { f.Immutable = true }
	Mutable    Mark = func(f *Field) { f.Mutable = true }
	Sticky     Mark = func(f *Field) { f.Sticky = true }
	Shared     Mark = func(f *Field) { f.Shared = true }
	ServerMade Mark = func(f *Field) { f.ServerMade = true }
	AsSet      Mark = func(f *Field) { f.Count = Set }
)

// Served leaves the field to the server unless the configuration sets it.
func Served(f *Field) {
	f.Served, f.Required, f.Default, f.Implied = true, false, nil, false
	f.Blank = f.Blank || !f.Pointer && f.Count == One
}

// ReadOnly leaves the field, and all inside it, to the server.
func ReadOnly(f *Field) {
	f.ReadOnly, f.Required, f.Served, f.Default, f.Implied = true, false, false, nil, false
	f.Legacy, f.DefaultFrom = nil, nil
	eachChild(f, ReadOnly)
}

// AsAttributes has the block, and all inside it, written as attributes.
func AsAttributes(f *Field) {
	if f.Form == Object {
		f.Style = Attribute
		eachChild(f, AsAttributes)
	}
}

func eachChild(f *Field, mark Mark) {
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

// Drop leaves the field out. It is for a Table; in a tree, use Without.
func Drop(f *Field) { f.Name = "" }

// Named renames the argument.
func Named(name string) Mark { return func(f *Field) { f.Name = name } }

// Described replaces the description.
func Described(text string) Mark { return func(f *Field) { f.Description = text } }

// As changes the form.
func As(form Form) Mark { return func(f *Field) { f.Form = form } }

// Keyed names the arguments that identify a list's entries.
func Keyed(names ...string) Mark { return func(f *Field) { f.Keys, f.Atomic = names, false } }

// Identified names the arguments by which to recognise the entries of a list that is owned whole.
func Identified(names ...string) Mark { return func(f *Field) { f.Keys = names } }

// Default gives the field a value of our own, which is always sent.
func Default(value any) Mark {
	return func(f *Field) { f.Default, f.Required, f.Implied = widened(value), false, false }
}

// DefaultFrom gives the field a default that depends on its neighbours.
func DefaultFrom(choose func(config Value) any) Mark {
	return func(f *Field) { f.DefaultFrom = choose }
}

// Legacy leaves the field to Kubernetes, except in a block that was given this value without asking for it.
func Legacy(value any) Mark {
	return func(f *Field) { f.Legacy, f.Required = widened(value), false }
}

// widened turns an untyped constant into a Value's number.
func widened(value any) any {
	if n, ok := value.(int); ok {
		return int64(n)
	}
	return value
}

// Implied gives the field a default that means the same to Kubernetes as no value.
func Implied(value any) Mark {
	return func(f *Field) {
		Default(value)(f)
		f.Implied = true
	}
}

// Adding gives the block more fields.
func Adding(fields ...*Field) Mark {
	return func(f *Field) {
		f.Fields = slices.Concat(f.Fields, fields)
		sortFields(f.Fields)
	}
}

// Without takes fields from the block.
func Without(names ...string) Mark {
	return func(f *Field) {
		f.Fields = slices.DeleteFunc(slices.Clone(f.Fields), func(c *Field) bool { return slices.Contains(names, c.Name) })
	}
}

// Only takes all other fields from the block.
func Only(names ...string) Mark {
	return func(f *Field) {
		f.Fields = slices.DeleteFunc(slices.Clone(f.Fields), func(c *Field) bool { return !slices.Contains(names, c.Name) })
	}
}

// Converted sets ToJSON and FromJSON. Either may be nil.
func Converted(toJSON, fromJSON func(map[string]any) map[string]any) Mark {
	return func(f *Field) { f.ToJSON, f.FromJSON = toJSON, fromJSON }
}
