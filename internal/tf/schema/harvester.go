package schema

import (
	"fmt"

	"terraform-provider-farrier/internal/client/rancher"
)

// The descriptions of the arguments that both Harvester types have.
const (
	CredentialIDDescription       = "The id of a Harvester cloud credential in Rancher, such as `cattle-global-data:cc-x7k2p`. Set this or `harvester_cluster`."
	HarvesterClusterDescription   = "Harvester, as a `cluster_name` of the provider block, or a Rancher cluster's name or id. Set this or `cloud_credential_id`."
	HarvesterNamespaceDescription = "The Harvester namespace of the guest cluster's virtual machines."
	HarvesterServerDescription    = "The URL at which the guest cluster reaches Harvester's API server. Defaults to `https://VIP:6443`. Farrier never calls it."
)

// IsCredentialID checks cloud_credential_id.
var IsCredentialID Check = func(text string) error {
	if !rancher.IsCloudCredentialID(text) {
		return fmt.Errorf("cloud_credential_id must be a cloud credential's id, such as cattle-global-data:cc-x7k2p, and not its name, got: %s", text)
	}
	return nil
}
