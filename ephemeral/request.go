package ephemeral

import (
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"terraform-provider-farrier/internal/tf/server"
	tfvalue "terraform-provider-farrier/internal/tf/value"
)

// requireBlocks is needed because a schema cannot require a block that nests as an object.
func requireBlocks(call *server.Call, names ...string) {
	for _, name := range names {
		if call.Config.IsNull(name) {
			call.Diagnostics.AddError("Invalid configuration", "A "+name+" block is required.")
		}
	}
}

// jsonOf gives the arguments of a block that are set, under their names in the API.
func jsonOf(block map[string]tftypes.Value, names map[string]string) map[string]any {
	object := map[string]any{}
	for argument, name := range names {
		if tfvalue.IsSet(block[argument]) {
			object[name] = tfvalue.ToGo(block[argument])
		}
	}
	return object
}
