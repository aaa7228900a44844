package rancher

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"net/url"
	"slices"

	"k8s.io/apimachinery/pkg/labels"

	"terraform-provider-farrier/internal/base/failure"
)

// Cluster is a cluster that Rancher manages.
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

// Removing reports whether Rancher is deleting the cluster.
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
	return slices.SortedFunc(maps.Values(byID), func(a, b Cluster) int { return cmp.Compare(a.ID, b.ID) }), err
}

func (c Cluster) idAndWorkspace() string {
	return fmt.Sprintf("%s (in %s)", c.ID, c.FleetWorkspaceName)
}
