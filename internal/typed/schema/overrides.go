package schema

import (
	"reflect"
	"strings"
	"sync"
	"unicode"

	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
)

// Overrides builds trees by reflection, and holds the options by which they differ from the API's Go types. The zero
// value has none.
//
// Without an override, a field is named in snake_case, is a block if it is a struct, and is Required if JSON never
// omits it (a repeated block never is). A list is Granular if its Go type has a merge key, and otherwise Atomic.
type Overrides struct {
	Options map[string][]Option // by target

	mu    sync.Mutex
	built map[reflect.Type][]*Field
}

// Add records an option for some targets. A target is "Struct.jsonName", or "Struct" for every field of that type. An
// embedded struct is merged into its parent, unless "Struct.Embedded" is a target, which keeps it as a block.
func (o *Overrides) Add(option Option, targets ...string) {
	if o.Options == nil {
		o.Options = map[string][]Option{}
	}
	for _, target := range targets {
		o.Options[target] = append(o.Options[target], option)
	}
}

// Reflect returns the tree of a struct type.
func (o *Overrides) Reflect(typ reflect.Type) *Field {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.built == nil {
		o.built = map[reflect.Type][]*Field{}
	}
	return &Field{Name: typ.Name(), Type: Object, Fields: o.fields(typ)}
}

func (o *Overrides) fields(typ reflect.Type) []*Field {
	if fields, ok := o.built[typ]; ok {
		return fields
	}
	var docs map[string]string
	if documented, ok := reflect.Zero(typ).Interface().(interface{ SwaggerDoc() map[string]string }); ok {
		docs = documented.SwaggerDoc()
	}
	var fields []*Field
	for member := range typ.Fields() {
		name, tagOptions, _ := strings.Cut(member.Tag.Get("json"), ",")
		target := typ.Name() + "." + name
		if name == "" {
			target += member.Name
		}
		switch {
		case member.Type == reflect.TypeFor[metav1.TypeMeta]():
		case name == "" && o.Options[target] == nil:
			fields = append(fields, o.fields(member.Type)...)
		default:
			f := &Field{Name: snakeCase(name), JSON: name, Description: firstSentence(docs[name])}
			if !strings.Contains(tagOptions, "omit") && member.Type.Kind() != reflect.Pointer {
				f.Mode = Required
			}
			o.setType(f, member)
			f = f.With("", o.Options[target]...)
			if f.Name != "" {
				fields = append(fields, f)
			}
		}
	}
	sortFields(fields)
	o.built[typ] = fields
	return fields
}

// setType fills in what the Go type of a struct's member says.
func (o *Overrides) setType(f *Field, member reflect.StructField) {
	typ := member.Type
	switch {
	case typ.Kind() == reflect.Pointer:
		f.Pointer, typ = true, typ.Elem()
	case typ.Kind() == reflect.Map:
		f.Collection, typ = Map, typ.Elem()
	case typ.Kind() == reflect.Slice && typ.Elem().Kind() != reflect.Uint8:
		f.Collection, f.Ownership, typ = List, Atomic, typ.Elem()
		key := member.Tag.Get("patchMergeKey")
		if key != "" {
			MergeKeys(snakeCase(key))(f)
		}
	}
	switch kind := typ.Kind(); {
	case typ == reflect.TypeFor[resource.Quantity]():
		f.Type = Quantity
	case typ == reflect.TypeFor[intstr.IntOrString]():
		f.Type = IntOrString
	case typ == reflect.TypeFor[metav1.Time]():
		f.Type = String
	case kind == reflect.Struct:
		f.Type, f.Fields = Object, o.fields(typ)
		if f.Collection != Single {
			f.stopRequiring()
		}
		*f = *f.With("", o.Options[typ.Name()]...)
	case kind == reflect.Slice:
		f.Type = Text
	case kind == reflect.Bool:
		f.Type = Bool
	case kind == reflect.Int32 || kind == reflect.Int64:
		f.Type = Int
	default:
		// The server refuses "" for an optional enumeration, and modules pass it to mean "not set".
		f.ZeroIsUnset = f.Pointer && typ != reflect.TypeFor[string]()
	}
}

// snakeCase splits before a capital that follows a small letter or begins a word, and keeps the plural of an acronym
// whole: "clusterIPs" is cluster_ips.
func snakeCase(name string) string {
	var out strings.Builder
	for i, r := range name {
		if i > 0 && unicode.IsUpper(r) {
			rest := name[i+1:]
			beginsWord := rest != "" && rest != "s" && unicode.IsLower(rune(rest[0]))
			if beginsWord || !unicode.IsUpper(rune(name[i-1])) {
				out.WriteByte('_')
			}
		}
		out.WriteRune(unicode.ToLower(r))
	}
	return out.String()
}

func firstSentence(text string) string {
	text, _, _ = strings.Cut(text, "\n")
	for from := 0; ; {
		i := strings.Index(text[from:], ". ")
		if i < 0 {
			return text
		}
		from += i + 1
		sentence := text[:from]
		if !strings.HasSuffix(sentence, "e.g.") && !strings.HasSuffix(sentence, "i.e.") {
			return sentence
		}
	}
}
