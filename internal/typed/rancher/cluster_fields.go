package rancher

import (
	"terraform-provider-farrier/internal/typed/schema"
)

// The fields of the table. As in rancher2, "" and 0 leave an argument out, and a flag defaults to false.

func text(name, json, description string, options ...schema.Option) *schema.Field {
	return (&schema.Field{Name: name, JSON: json, Description: description, ZeroIsUnset: true}).With("", options...)
}

func number(name, json, description string, options ...schema.Option) *schema.Field {
	return text(name, json, description, schema.Int, schema.OmitZero).With("", options...)
}

func flag(name, json, description string, options ...schema.Option) *schema.Field {
	field := &schema.Field{Name: name, JSON: json, Description: description, Type: schema.Bool, OmitZero: true, Default: false, DefaultIsImplied: true}
	return field.With("", options...)
}

func texts(name, json, description string, options ...schema.Option) *schema.Field {
	return text(name, json, description, schema.List).With("", options...)
}

func textMap(name, json, description string) *schema.Field {
	return text(name, json, description, schema.Map)
}

func block(name, json, description string, fields ...*schema.Field) *schema.Field {
	return (&schema.Field{Name: name, JSON: json, Description: description, Type: schema.Object}).With("", schema.Adding(fields...))
}

func blocks(name, json, description string, fields ...*schema.Field) *schema.Field {
	return block(name, json, description, fields...).With("", schema.List, schema.Atomic)
}

// writeOnly gives the write-only twin of an argument, and its version.
func writeOnly(twin, description string, options ...schema.Option) []*schema.Field {
	name := twin + "_wo"
	return []*schema.Field{
		text(name, "", description+" It is never stored.", schema.WriteOnly).With("", options...),
		text(name+"_version", "", "Set this if `"+name+"` is new on every run. It is then written only when this changes, or on drift."),
	}
}

var (
	// clusterKept is for an argument that stays as the cluster has it unless it is configured. Its zero can be configured.
	clusterKept schema.Edit = func(f *schema.Field) {
		f.Mode, f.KeepIfRemoved, f.ZeroIsUnset = schema.OptionalComputed, true, false
		f.Default, f.DefaultIsImplied = nil, false
	}
	// clusterPointer is for a field in which Rancher tells a zero from nothing.
	clusterPointer schema.Edit = func(f *schema.Field) { f.Pointer, f.OmitZero, f.ZeroIsUnset = true, false, false }
)
