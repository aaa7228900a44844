package rancher

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"regexp"

	"terraform-provider-farrier/internal/base/failure"
)

// CloudCredentialID matches the id of a cloud credential, such as cattle-global-data:cc-x7k2p.
var CloudCredentialID = regexp.MustCompile(`^[a-z0-9-]+:[a-z0-9][a-z0-9.-]*$`)

// IsCloudCredentialID reports whether name is a cloud credential's id. No cluster's name or id has a colon.
func IsCloudCredentialID(name string) bool { return CloudCredentialID.MatchString(name) }

// harvesterOf fetches the cluster that a Harvester cloud credential is for.
func (c *Client) harvesterOf(ctx context.Context, id string) (Cluster, error) {
	var credential struct{ HarvestercredentialConfig *struct{ ClusterID string } }
	switch err := c.Get(ctx, "/v3/cloudcredentials/"+id, &credential); {
	case failure.Is(err, failure.Gone), failure.Is(err, failure.Forbidden):
		return Cluster{}, fmt.Errorf("this user finds no such cloud credential in Rancher; check the id, or set harvester_cluster instead: %w", err)
	case err != nil:
		return Cluster{}, err
	case credential.HarvestercredentialConfig == nil:
		return Cluster{}, errors.New("this cloud credential is not for Harvester")
	case credential.HarvestercredentialConfig.ClusterID == "":
		return Cluster{}, errors.New("this cloud credential is for an external Harvester, to which Rancher has no route; " +
			"declare that Harvester in a cluster block of the provider, and name it in harvester_cluster")
	}
	cluster, err := c.ClusterByID(ctx, credential.HarvestercredentialConfig.ClusterID)
	if StatusCode(err) == http.StatusForbidden {
		err = explainForbidden(err)
	}
	return cluster, err
}
