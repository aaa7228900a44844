package lifecycle

import (
	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"terraform-provider-farrier/internal/tf/server"
)

// OwnerID is an attribute and not private state, because the destroy of a tainted resource gets no private state.
const (
	OwnerID            = "owner_id"
	OwnerIDDescription = "The random id that marks what this resource has made in the cluster."
)

// RawOwnerID declares OwnerID for a raw resource.
func RawOwnerID() *tfprotov6.SchemaAttribute {
	return server.Computed(OwnerID, tftypes.String, OwnerIDDescription)
}
