package rancher

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"terraform-provider-farrier/internal/base/failure"
	"terraform-provider-farrier/internal/base/retry"
)

// Registration holds the commands that join machines to a cluster or import one. Every field contains the token.
type Registration struct {
	Token, ManifestURL                             string
	Command, InsecureCommand                       string
	NodeCommand, InsecureNodeCommand               string
	WindowsNodeCommand, InsecureWindowsNodeCommand string
}

// Rancher grants a new cluster's creator its permissions a moment after making it.
const permissionsLag = 10 * time.Second

// Registration waits for the cluster's default registration token, which needs no node. The token is shared with
// Rancher's UI and with the nodes, so Farrier neither makes nor deletes it.
//
// It asks /v3, which fills in the token on the releases that keep it in a Secret.
func (c *Client) Registration(ctx context.Context, cluster Cluster) (registration Registration, err error) {
	start := time.Now()
	err = retry.Until(ctx, func() (bool, error) {
		registration = Registration{}
		err := c.Get(ctx, "/v3/clusterregistrationtokens/"+url.PathEscape(cluster.ID+":default-token"), &registration)
		switch {
		case err == nil && registration.complete():
			return true, nil
		case err == nil:
			return false, c.requireServerURL(ctx)
		case failure.Is(err, failure.Gone):
			_, err := c.ClusterByID(ctx, cluster.ID)
			return false, err
		case StatusCode(err) == http.StatusForbidden && time.Since(start) < permissionsLag:
			return false, nil
		case StatusCode(err) == http.StatusForbidden:
			return false, fmt.Errorf("%w; the user needs the Cluster Owner role, or get on clusterregistrationtokens in namespace %s", err, cluster.ID)
		}
		return false, err
	})
	if err != nil {
		return Registration{}, fmt.Errorf("cluster %q: waiting for its registration token: %w", cluster.Name, err)
	}
	return registration, nil
}

func (r Registration) complete() bool {
	filled := r.Token != "" && r.Command != "" && r.NodeCommand != ""
	return filled && !strings.Contains(r.Command+r.NodeCommand, "{token}")
}

func (c *Client) requireServerURL(ctx context.Context) error {
	address, err := c.setting(ctx, "server-url")
	if err == nil && address == "" {
		return errors.New("the setting server-url is empty, and Rancher makes no commands without it; set it under Global Settings")
	}
	return err
}
