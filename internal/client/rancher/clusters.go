package rancher

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"

	"k8s.io/apimachinery/pkg/labels"

	"terraform-provider-farrier/internal/base/failure"
	"terraform-provider-farrier/internal/base/retry"
	"terraform-provider-farrier/internal/client/transport"
)

type Cluster struct {
	ID, Name           string
	State, Provider    string
	FleetWorkspaceName string
	Labels             map[string]string
	Conditions         []Condition
	Version            struct{ GitVersion string }
}

// Condition is one of a cluster's conditions, such as Connected.
type Condition struct{ Type, Status, Message string }

func (c Cluster) id() string { return c.ID }

func (c Cluster) Removing() bool { return c.State == "removing" }

// Connected reports whether Rancher believes that the cluster answers. Its own cluster has no agent, and may have no
// condition of that name.
func (c Cluster) Connected() bool {
	return cmp.Or(c.condition("Connected").Status, c.condition("Ready").Status) == "True"
}

// Provisioned reports whether the cluster has ever been up.
func (c Cluster) Provisioned() bool {
	ready := c.condition("Ready").Status
	return c.condition("Provisioned").Status == "True" || ready == "True" || ready == "False"
}

func (c Cluster) condition(name string) Condition {
	for _, condition := range c.Conditions {
		if condition.Type == name {
			return condition
		}
	}
	return Condition{}
}

// Clusters gives by name the clusters that match, except those that Rancher is deleting.
func (c *Client) Clusters(ctx context.Context, selector labels.Selector) (map[string]Cluster, error) {
	all, err := c.listClusters(ctx, nil)
	if err != nil {
		return nil, err
	}
	byName := map[string]Cluster{}
	for _, cluster := range all {
		if cluster.Removing() || !selector.Matches(labels.Set(cluster.Labels)) {
			continue
		}
		// Dropping or renaming either would make a for_each destroy what it holds.
		if other, taken := byName[cluster.Name]; taken {
			return nil, fmt.Errorf("the name %q is ambiguous: Rancher has %s and %s; leave one out with label_selector",
				cluster.Name, other.idAndWorkspace(), cluster.idAndWorkspace())
		}
		byName[cluster.Name] = cluster
	}
	return byName, nil
}

// listClusters gives the clusters in the order of their ids.
func (c *Client) listClusters(ctx context.Context, query url.Values) ([]Cluster, error) {
	byID, err := list[Cluster](ctx, c, "/v3/clusters", query)
	if failure.Is(err, failure.Gone) {
		err = wrongAPIURL(err)
	}
	for _, cluster := range byID {
		c.noteAgent(cluster)
	}
	return slices.SortedFunc(maps.Values(byID), func(a, b Cluster) int { return cmp.Compare(a.ID, b.ID) }), err
}

func (c Cluster) idAndWorkspace() string {
	return fmt.Sprintf("%s (in %s)", c.ID, c.FleetWorkspaceName)
}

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
		readyzErr := proxy.CheckReady(retry.WithBudget(ctx, 0))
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
// does only where "JWT Authentication" is turned on. Elsewhere it takes the caller for an anonymous one, and answers 403.
func (c *Client) AcceptsServiceAccountToken(ctx context.Context, id, token string) bool {
	err := c.doAs(ctx, token, Request{Method: http.MethodGet, Path: proxyPath(id) + "/version"}, nil)
	return !failure.Is(err, failure.Forbidden)
}
