package schema

import (
	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"terraform-provider-farrier/internal/tf/server"
)

// Defaulted declares an optional attribute that the plan fills in if it is left out.
func Defaulted(name string, kind tftypes.Type, description string) *tfprotov6.SchemaAttribute {
	attribute := server.Optional(name, kind, description)
	attribute.Computed = true
	return attribute
}

// RequiredSecret declares a write-only attribute that must be set.
func RequiredSecret(name string, kind tftypes.Type, description string) *tfprotov6.SchemaAttribute {
	attribute := server.Required(name, kind, description)
	attribute.WriteOnly, attribute.Sensitive = true, true
	return attribute
}

// SetDefault gives a Defaulted attribute this value, in the configuration and the proposal of a plan, if it is left out.
func SetDefault(call *server.Call, name string, value any) {
	if call.Config.IsNull(name) {
		call.Config.Set(name, tftypes.NewValue(call.Config.Type(name), value))
		call.State.Copy(call.Config, name)
	}
}

// ReplaceOnChange plans a replacement if one of these attributes has changed, or is unknown.
func ReplaceOnChange(call *server.Call, names ...string) {
	for _, name := range names {
		if call.Prior != nil && !call.State.Same(call.Prior, name) {
			call.RequireReplace(name)
		}
	}
}
