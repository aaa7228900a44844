package rancher

import (
	"context"
	"net/http"
	"strings"
)

// AdoptsCredentialTokens reports whether Rancher lifts the expiry of a kubeconfig's token in a Harvester cloud credential,
// and deletes the token with the credential.
func (c *Client) AdoptsCredentialTokens(ctx context.Context) (bool, error) {
	tooOld, err := c.olderThan(ctx, 2, 12)
	return !tooOld, err
}

// DeleteCloudCredential has Rancher delete a cloud credential unless a cluster or a pool uses it. Rancher looks at every
// cluster, also those that the user cannot see. It does not look at their S3 settings.
func (c *Client) DeleteCloudCredential(ctx context.Context, id string) error {
	return c.Do(ctx, Request{Method: http.MethodDelete, Path: "/v3/cloudcredentials/" + id}, nil)
}

// IsCredentialInUse recognises the refusal of DeleteCloudCredential, which has no code of its own.
func IsCredentialInUse(err error) bool {
	return StatusCode(err) == http.StatusUnprocessableEntity && strings.Contains(err.Error(), "currently referenced")
}

// VisibleClusters gives every cluster that the user may see, also those that are being removed.
func (c *Client) VisibleClusters(ctx context.Context) ([]Cluster, error) {
	return c.listClusters(ctx, nil)
}
