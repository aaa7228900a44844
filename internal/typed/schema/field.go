// Package schema describes a Kubernetes type as a tree of arguments, and converts between the values of such a tree
// and the object's JSON.
//
// A tree comes from reflection over the API's Go types (see Table), so there is no conversion code for any one field.
// Encode makes the manifest, Decode and Refresh read a live object, and Plan, Settle and Replaced say what a change
// will do. The package knows nothing of any particular kind, nor of Terraform's wire formats.
package schema

import (
	"slices"
	"strings"
)

// Value holds an object's arguments by name. It is sparse: what is null has no entry, and neither has a block that is
// not there. An entry is a string, a bool, an int64, a float64, a []any, a map[string]any or Unknown. A block that may
// appear once is a Value itself, not a list of one.
type Value = map[string]any

type unknown struct{}

// Unknown stands for a value that is not known until apply.
var Unknown any = unknown{}

// Type is what one value of a field is, as an argument and in JSON.
type Type int

// The forms. All but Bool, Int and Object are strings as arguments.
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
)

// Collection is how many values a field holds.
type Collection int

// The counts.
const (
	Single Collection = iota
	List
	Set
	Map
)

// Style is how an Object is written in a configuration.
type Style int

// The styles.
const (
	Block     Style = iota // a block, read as a list even if there is only One
	Attribute              // name = { ... }
)

// Field is one argument or block. Trees share their branches, so a Field is never changed once built: see With.
type Field struct {
	Name        string
	JSON        string // empty for an Object whose fields JSON keeps in the parent
	Description string
	Type        Type
	Collection  Collection
	Style       Style
	Fields      []*Field // sorted by name

	Required  bool
	Sensitive bool
	WriteOnly bool
	Local     bool // steers the provider, and is no part of the object
	ReadOnly  bool // only the server sets it
	Served    bool // the server sets it unless the configuration does
	Volatile  bool // the server changes it with every write

	Default          any  // planned and sent if the configuration is silent
	DefaultIsImplied bool // Default is what an absent field means, so an object that lacks it is not rewritten to get it
	Pointer          bool // the API tells zero from absent
	ZeroIsUnset      bool // zero is a way to write "not set"

	// LegacyDefault is what hashicorp's provider and Farrier 0.2.0 send if the configuration is silent. A block that has it
	// keeps it, and no other gets it.
	LegacyDefault any
	// DefaultFrom stands in for Default where that depends on the enclosing block's configuration. It may give nil or
	// Unknown.
	DefaultFrom func(config Value) any

	Keys   []string // the arguments that identify an entry of a list; they are unique unless the list is Atomic
	Atomic bool     // owned whole, so that whatever someone adds to it is drift
	Always bool     // an Atomic list that is owned even while it is empty

	Immutable     bool // a change needs a new object
	Mutable       bool // an exception inside an Immutable block
	KeepIfRemoved bool // a Served field that keeps its value when the configuration stops setting it
	Shared        bool // others write here too, so what another provider read here may not be ours to remove
	ServerAdded   bool // the server adds this block to an object that lacks it

	// From gives a Served or ReadOnly value from the enclosing JSON object, in place of the entry called JSON.
	From func(parent map[string]any) any
	// ToJSON and FromJSON adjust an Object's JSON where the API's layout differs. FromJSON must leave its input alone.
	ToJSON, FromJSON func(object map[string]any) map[string]any
}

// Computed reports whether the provider may supply the value.
func (f *Field) Computed() bool { return f.ReadOnly || f.Served || f.hasDefault() }

func (f *Field) hasDefault() bool { return f.Default != nil || f.LegacyDefault != nil }

// defaultIn gives the field's default in a block with that configuration, or nil.
func (f *Field) defaultIn(config Value) any {
	if f.DefaultFrom != nil {
		return f.DefaultFrom(config)
	}
	return f.Default
}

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

// With returns a copy of the tree with marks applied at a dotted path of argument names. The empty path is f itself.
// Paths are constants of the program, so a wrong one panics.
func (f *Field) With(path string, marks ...Option) *Field {
	changed := *f
	if path == "" {
		for _, mark := range marks {
			mark(&changed)
		}
		return &changed
	}
	name, rest, _ := strings.Cut(path, ".")
	i, ok := f.index(name)
	if !ok {
		panic("shape: " + f.Name + " has no field " + name)
	}
	changed.Fields = slices.Clone(f.Fields)
	changed.Fields[i] = f.Fields[i].With(rest, marks...)
	sortFields(changed.Fields)
	return &changed
}

func sortFields(fields []*Field) {
	slices.SortFunc(fields, func(a, b *Field) int { return strings.Compare(a.Name, b.Name) })
}

// Get follows argument names through blocks that appear once. It returns nil where the way ends.
func Get(v any, names ...string) any {
	for _, name := range names {
		object, _ := v.(Value)
		v = object[name]
	}
	return v
}

// Known reports whether v holds no Unknown at any depth.
func Known(v any) bool {
	switch v := v.(type) {
	case []any:
		return !slices.ContainsFunc(v, func(item any) bool { return !Known(item) })
	case map[string]any:
		for _, item := range v {
			if !Known(item) {
				return false
			}
		}
	case unknown:
		return false
	}
	return true
}

// put keeps a Value sparse.
func put(v Value, name string, item any) {
	if item == nil {
		delete(v, name)
		return
	}
	v[name] = item
}
