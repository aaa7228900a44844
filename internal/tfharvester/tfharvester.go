// Package tfharvester holds what the two Harvester types have in common.
package tfharvester

import (
	"strings"

	"github.com/hashicorp/terraform-plugin-framework-validators/stringvalidator"
	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/schema/validator"

	"terraform-provider-farrier/internal/client/rancher"
)

// The arguments' descriptions.
const (
	CredentialIDDescription = "The id of a Harvester cloud credential in Rancher, such as `cattle-global-data:cc-x7k2p`. Set this or `harvester_cluster`."
	ClusterDescription      = "Harvester, as a `cluster_name` of the provider block, or a Rancher cluster's name or id. Set this or `cloud_credential_id`."
	NamespaceDescription    = "The Harvester namespace of the guest cluster's virtual machines."
	ServerDescription       = "The URL at which the guest cluster reaches Harvester's API server. Defaults to `https://VIP:6443`. Farrier never calls it."
)

// CredentialID validates cloud_credential_id.
var CredentialID = []validator.String{
	stringvalidator.ExactlyOneOf(path.MatchRoot("harvester_cluster")),
	stringvalidator.RegexMatches(rancher.CloudCredentialID, "must be a cloud credential's id, such as cattle-global-data:cc-x7k2p, and not its name"),
}

// WarnOfDoubts says what could not be checked of a kubeconfig, such as that of `guest cluster "prod"`.
func WarnOfDoubts(diagnostics *diag.Diagnostics, whose string, doubts []string) {
	if len(doubts) > 0 {
		diagnostics.AddWarning("Could not tell whether the kubeconfig works",
			"The kubeconfig of "+whose+" was not fully checked:\n\n  "+strings.Join(doubts, "\n  "))
	}
}
