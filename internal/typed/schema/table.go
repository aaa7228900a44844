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

// Overrides builds trees by reflection, with the departures that were marked in it. The zero Table has none.
//
// Without a mark, a field is named in snake_case, is a block if it is a struct, and is required if JSON never omits it
// (a repeated block never is). A list is owned entry by entry if its Go type has a merge key, and otherwise whole.
type Overrides struct {
	mu    sync.Mutex
	marks map[string][]Option
	built map[reflect.Type][]*Field
}

// Add records a departure. A place is "Struct.jsonName", or "Struct" for every field of that type. An embedded struct
// is merged into its parent, unless "Struct.Embedded" is marked, which keeps it as a block.
func (t *Overrides) Add(mark Option, places ...string) {
	if t.marks == nil {
		t.marks = map[string][]Option{}
	}
	for _, place := range places {
		t.marks[place] = append(t.marks[place], mark)
	}
}

// Reflect returns the tree of a struct type.
func (t *Overrides) Reflect(typ reflect.Type) *Field {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.built == nil {
		t.built = map[reflect.Type][]*Field{}
	}
	return &Field{Name: typ.Name(), Type: Object, Fields: t.fields(typ)}
}

func (t *Overrides) fields(typ reflect.Type) []*Field {
	if fields, ok := t.built[typ]; ok {
		return fields
	}
	var docs map[string]string
	if documented, ok := reflect.Zero(typ).Interface().(interface{ SwaggerDoc() map[string]string }); ok {
		docs = documented.SwaggerDoc()
	}
	var fields []*Field
	for member := range typ.Fields() {
		name, options, _ := strings.Cut(member.Tag.Get("json"), ",")
		place := typ.Name() + "." + name
		if name == "" {
			place += member.Name
		}
		switch {
		case member.Type == reflect.TypeFor[metav1.TypeMeta]():
		case name == "" && t.marks[place] == nil:
			fields = append(fields, t.fields(member.Type)...)
		default:
			f := &Field{Name: snakeCase(name), JSON: name, Description: firstSentence(docs[name])}
			f.Required = !strings.Contains(options, "omit") && member.Type.Kind() != reflect.Pointer
			t.describe(f, member)
			t.apply(f, place)
			if f.Name != "" {
				fields = append(fields, f)
			}
		}
	}
	sortFields(fields)
	t.built[typ] = fields
	return fields
}

func (t *Overrides) apply(f *Field, place string) {
	for _, mark := range t.marks[place] {
		mark(f)
	}
}

func (t *Overrides) describe(f *Field, member reflect.StructField) {
	typ := member.Type
	switch {
	case typ.Kind() == reflect.Pointer:
		f.Pointer, typ = true, typ.Elem()
	case typ.Kind() == reflect.Map:
		f.Collection, typ = Map, typ.Elem()
	case typ.Kind() == reflect.Slice && typ.Elem().Kind() != reflect.Uint8:
		f.Collection, f.Atomic, typ = List, true, typ.Elem()
		if key := member.Tag.Get("patchMergeKey"); key != "" {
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
		f.Type, f.Fields, f.Required = Object, t.fields(typ), f.Required && f.Collection == Single
		t.apply(f, typ.Name())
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
		if sentence := text[:from]; !strings.HasSuffix(sentence, "e.g.") && !strings.HasSuffix(sentence, "i.e.") {
			return sentence
		}
	}
}
