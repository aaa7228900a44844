package schema

import (
	"fmt"

	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"terraform-provider-farrier/internal/client/rancher"
	"terraform-provider-farrier/internal/tf/server"
)

// HarvesterArguments are those that both Harvester types have, beside service_account_name.
func HarvesterArguments() []*tfprotov6.SchemaAttribute {
	text := tftypes.String
	return []*tfprotov6.SchemaAttribute{
		server.Optional("cloud_credential_id", text, "The id of a Harvester cloud credential in Rancher, such as `cattle-global-data:cc-x7k2p`. Set this or `harvester_cluster`."),
		server.Optional("harvester_cluster", text, "Harvester, as a `cluster_name` of the provider block, or a Rancher cluster's name or id. Set this or `cloud_credential_id`."),
		server.Required("namespace", text, "The Harvester namespace of the guest cluster's virtual machines."),
		server.Optional("server", text, "The URL at which the guest cluster reaches Harvester's API server. Defaults to `https://VIP:6443`. Farrier never calls it."),
	}
}

// ValidateHarvesterArguments checks HarvesterArguments and service_account_name.
func ValidateHarvesterArguments(call *server.Call) {
	ValidateHarvesterValues(call, "")

	hasBothOrNeither := call.Config.IsNull("cloud_credential_id") == call.Config.IsNull("harvester_cluster")
	if hasBothOrNeither && call.Config.Known("cloud_credential_id", "harvester_cluster") {
		call.Diagnostics.AddAttributeError(path.Root("cloud_credential_id"), "Invalid Attribute Combination", "Set exactly one of cloud_credential_id and harvester_cluster.")
	}
}

// ValidateHarvesterValues checks each of those arguments by itself. The prefix is empty, or a block's name and a dot.
func ValidateHarvesterValues(call *server.Call, prefix string) {
	Check(checkCredentialID).Validate(call, prefix+"cloud_credential_id")
	ValidateNotEmpty(call, prefix+"harvester_cluster")
	IsNamespace.Validate(call, prefix+"namespace")
	IsName.Validate(call, prefix+"service_account_name")
	IsServer.Validate(call, prefix+"server")
}

func checkCredentialID(text string) error {
	if !rancher.IsCloudCredentialID(text) {
		return fmt.Errorf("cloud_credential_id must be a cloud credential's id, such as cattle-global-data:cc-x7k2p, and not its name, got: %s", text)
	}
	return nil
}
