package rancher

import (
	"cmp"
	"context"
	"fmt"
	"net/http"

	"terraform-provider-farrier/internal/base/failure"
	"terraform-provider-farrier/internal/base/retry"
	"terraform-provider-farrier/internal/client/kube"
	"terraform-provider-farrier/internal/client/transport"
)

// CheckConnected returns an error that says why Rancher does not count the cluster as connected, or nil if it does.
func (c Cluster) CheckConnected() error {
	switch {
	case c.Connected():
		return nil
	case c.Provisioned():
		return failure.New(failure.Unreachable, "cluster %q (%s) is disconnected: its agent has lost touch with Rancher%s", c.Name, c.ID, c.readyMessage())
	}
	return failure.New(failure.Unreachable, "cluster %q (%s) is not yet provisioned: its nodes have not come up%s", c.Name, c.ID, c.readyMessage())
}

func (c Cluster) readyMessage() string {
	if message := c.condition("Ready").Message; message != "" {
		return " (Rancher says: " + message + ")"
	}
	return ""
}

// AwaitReady waits until the cluster's API server says through the proxy that it is ready. Rancher's conditions lag
// in both directions, so they only explain a wait that fails.
func (c *Client) AwaitReady(ctx context.Context, cluster Cluster) error {
	var last error
	err := retry.Until(ctx, func() (bool, error) {
		// A shared client would cache the outage, and not ask again.
		proxy, err := c.Proxy(cluster.Name, cluster.ID)
		if err != nil {
			return false, err
		}
		_, readyzErr := proxy.Do(retry.WithBudget(ctx, 0), kube.Request{Method: http.MethodGet, Path: "/readyz"})
		// A reply from Rancher also clears any outage that was cached for it during the wait.
		now, err := c.ClusterByID(transport.IgnoreCachedOutage(ctx), cluster.ID)
		if readyzErr == nil && err == nil {
			return true, nil
		}
		switch {
		case ctx.Err() != nil:
			return false, context.Cause(ctx)
		case failure.Is(err, failure.Gone):
			return false, failure.New(failure.Gone, "cluster %q (%s) was deleted in Rancher while Farrier waited for it", cluster.Name, cluster.ID)
		case failure.Is(err, failure.Unreachable):
			// Rancher answered when the wait began, so it is more likely restarting than mistyped.
			last = err
			return false, nil
		case err != nil:
			return false, err
		}
		last = cmp.Or(now.CheckConnected(),
			failure.New(failure.Unreachable, "cluster %q (%s) does not answer, although Rancher counts it as connected: %w", cluster.Name, cluster.ID, readyzErr))
		return false, nil
	})
	if err != nil && last != nil && ctx.Err() != nil {
		return fmt.Errorf("%w (gave up: %w)", last, err)
	}
	return err
}

// AcceptsServiceAccountToken reports whether the proxy lets a service account's token through to the cluster, which it
// does only where "JWT Authentication" is turned on.
func (c *Client) AcceptsServiceAccountToken(ctx context.Context, id, token string) bool {
	err := c.doAs(ctx, token, Request{Method: http.MethodGet, Path: proxyPath(id) + "/version"}, nil)
	return StatusCode(err) != http.StatusUnauthorized
}
