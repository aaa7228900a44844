// Package schema describes a Kubernetes type as a tree of arguments, and converts between the values of such a tree
// and the object's JSON. It knows nothing of any particular kind, nor of Terraform's wire formats.
//
// A tree comes from reflection over the API's Go types (see Overrides), so there is no conversion code for any one
// field. Plan and RequiresReplace say what a change will do, Encode makes the manifest, and ResolveUnknowns, Refresh
// and Decode read a live object.
//
// Terms:
//   - A tree is a Field of type Object. A block is such a field below the root, and an entry is one value of a block
//     or a list.
//   - Config, prior and planned are Values: Terraform's configuration, prior state and planned state.
//   - Live is JSON, as the server has it.
//   - An inherited state came from an import or a move, so it may hold what nobody configured.
package schema

import (
	"slices"
	"strings"
)

// Field is one argument or block. Trees share their branches, so a Field is never changed once built: see With.
type Field struct {
	// How Terraform sees it.
	Name        string
	Description string
	Type        Type
	Collection  Collection
	Mode        Mode
	Sensitive   bool
	Style       Style    // of an Object
	Fields      []*Field // of an Object, sorted by name

	// JSON is the API's name for the field. Without one, an Object's fields lie in its parent's JSON, and any other
	// field is provider only: it steers the provider, and is neither sent nor read.
	JSON string
	// From computes the value from the enclosing JSON object, in place of the entry called JSON.
	From func(parent map[string]any) any
	// ToJSON and FromJSON adjust an Object's JSON where the API's layout differs. FromJSON must leave its input alone.
	ToJSON, FromJSON func(object map[string]any) map[string]any
	// Pointer says that the API tells a zero from an absent field.
	Pointer bool
	// ZeroIsUnset says that a configuration may write "" or 0 to mean null.
	ZeroIsUnset bool
	// OmitZero keeps a zero from being sent, except over another value. A custom resource would store it, and its
	// controller would drop it again.
	OmitZero bool
	// Sorted says that the order of a List of strings means nothing. A new one is sent sorted.
	Sorted bool

	// Default is planned and sent if the configuration omits the field.
	Default any
	// DefaultIsImplied says that an absent field means Default, so an existing object is not rewritten to get it.
	DefaultIsImplied bool
	// DefaultFrom takes the place of Default where that depends on the enclosing block. It may give nil or Unknown.
	DefaultFrom func(config Value) any
	// LegacyDefault is what hashicorp's provider and Farrier 0.2.0 send if the configuration omits the field. A block
	// that has this value keeps it, and no other block gets it.
	LegacyDefault any
	// KeepIfRemoved makes an OptionalComputed field keep its value when it is removed from the configuration, where
	// any other goes back to the server's default.
	KeepIfRemoved bool
	// ServerAdded says that the server adds this block, filled with defaults, to an object that lacks it.
	ServerAdded bool

	// What a change does.
	Mutability Mutability
	Ownership  Ownership
	Keys       []string // the arguments that identify an entry of a list; unique unless the list is atomic
}

// Type is what one value of a field is, as an argument and in JSON.
type Type int

// All but Bool, Int, Seconds and Object are strings as arguments.
const (
	String      Type = iota
	Bool             // a boolean on both sides
	Int              // a number on both sides
	Decimal          // a number in JSON
	Octal            // a number in JSON, written as a file mode
	IntOrString      // a number in JSON if it reads as one
	Quantity         // "500m" equals "0.5"
	Text             // base64 in JSON, plain as an argument
	Base64           // base64 on both sides
	Object           // has Fields
	Seconds          // a duration such as "1m30s" in JSON, and a number as an argument
	YAMLObject       // an object in JSON, and its YAML text as an argument
	JSONObject       // an object in JSON, and its JSON text as an argument
	Documents        // text on both sides, which equals any text with the same YAML or JSON documents
)

// Collection is how many values a field holds, and in what.
type Collection int

const (
	Single Collection = iota
	List
	Set
	Map
)

// Mode says who sets a field.
type Mode int

const (
	Optional         Mode = iota // the configuration may
	Required                     // the configuration must
	OptionalComputed             // the server does, unless the configuration does
	Computed                     // only the server does
	WriteOnly                    // the configuration may, and the value is in no plan or state
)

// Style is how an Object is written in a configuration.
type Style int

const (
	ListBlock   Style = iota // a block that reads as a list, even if it is Single: spec[0].replicas
	ObjectBlock              // a Single block that reads as an object: spec.replicas
	Attribute                // spec = { ... }
)

// Mutability says whether the server can change a field of an existing object.
type Mutability int

const (
	AsParent  Mutability = iota // as the enclosing block; the root is mutable
	Immutable                   // a change needs a new object
	Mutable                     // an exception inside an Immutable block
)

// Ownership says what to make of entries that others add to a block, a list or a map.
type Ownership int

// Granular and atomic mean what they do in server-side apply.
const (
	Granular          Ownership = iota // they are left alone
	Shared                             // as Granular, and so usual that a moved state may hold some of them
	Atomic                             // they are drift
	AtomicEvenIfEmpty                  // as Atomic, even while the configuration has no entry in the list
)

// IsComputed reports whether Terraform must let the provider supply the value.
func (f *Field) IsComputed() bool { return f.serverMaySet() || f.hasDefault() }

func (f *Field) serverMaySet() bool { return f.Mode == Computed || f.Mode == OptionalComputed }

func (f *Field) hasDefault() bool { return f.Default != nil || f.LegacyDefault != nil }

func (f *Field) isProviderOnly() bool {
	if f.JSON != "" || f.From != nil {
		return false
	}
	return f.Type != Object || len(f.Fields) > 0 && !slices.ContainsFunc(f.Fields, func(c *Field) bool { return !c.isProviderOnly() })
}

// isRead reports whether the field's value is ever taken from a live object.
func (f *Field) isRead() bool { return f.Mode != WriteOnly && !f.isProviderOnly() }

// IsSent reports whether Encode puts the field in the manifest.
func (f *Field) IsSent() bool { return f.isRead() && f.Mode != Computed }

func (f *Field) isUnordered() bool { return f.Collection == Set || f.Sorted }

func (f *Field) isAtomic() bool { return f.Ownership == Atomic || f.Ownership == AtomicEvenIfEmpty }

func (f *Field) isImmutable(parentIsImmutable bool) bool {
	if f.Mutability == AsParent {
		return parentIsImmutable
	}
	return f.Mutability == Immutable
}

// defaultIn gives the field's default in a block with that configuration, or nil.
func (f *Field) defaultIn(config Value) any {
	if f.DefaultFrom != nil {
		return f.DefaultFrom(config)
	}
	return f.Default
}

func Tree(fields ...*Field) *Field { return (&Field{Type: Object}).With("", Adding(fields...)) }

// Child returns the field with that name, or nil.
func (f *Field) Child(name string) *Field {
	if i, ok := f.index(name); ok {
		return f.Fields[i]
	}
	return nil
}

func (f *Field) index(name string) (int, bool) {
	return slices.BinarySearchFunc(f.Fields, name, func(c *Field, name string) int { return strings.Compare(c.Name, name) })
}

// With returns a copy of the tree with options applied at a dotted path of argument names. The empty path is f itself.
// Paths are constants of the program, so a wrong one panics.
func (f *Field) With(path string, options ...Option) *Field {
	changed := *f
	if path == "" {
		for _, option := range options {
			option.apply(&changed)
		}
		return &changed
	}
	name, rest, _ := strings.Cut(path, ".")
	i, ok := f.index(name)
	if !ok {
		panic("schema: " + f.Name + " has no field " + name)
	}
	changed.Fields = slices.Clone(f.Fields)
	changed.Fields[i] = f.Fields[i].With(rest, options...)
	sortFields(changed.Fields)
	return &changed
}

func sortFields(fields []*Field) {
	slices.SortFunc(fields, func(a, b *Field) int { return strings.Compare(a.Name, b.Name) })
}
