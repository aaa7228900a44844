package schema

import (
	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"terraform-provider-farrier/internal/tf/server"
)

// FieldManager declares the field_manager block of a type that applies manifests.
func FieldManager() *tfprotov6.SchemaNestedBlock {
	return server.SingleBlock("field_manager", "How the fields are owned.",
		server.Optional("force_conflicts", tftypes.Bool, "Take over a newly configured field that another manager has set to something else."),
		server.Optional("name", tftypes.String, "The manager's name. Defaults to `farrier`."),
	)
}
