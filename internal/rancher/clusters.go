package rancher

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/validation"

	"terraform-provider-farrier/internal/failure"
	"terraform-provider-farrier/internal/retry"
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

// Removing reports whether Rancher is deleting the cluster.
func (c Cluster) Removing() bool { return c.State == "removing" }

// Connected reports whether Rancher believes that the cluster answers. Its own cluster has no agent, and so no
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
	all, err := List[Cluster](ctx, c, "/v3/clusters", nil)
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
				cluster.Name, other.whereabouts(), cluster.whereabouts())
		}
		byName[cluster.Name] = cluster
	}
	return byName, nil
}

func (c Cluster) whereabouts() string { return fmt.Sprintf("%s (in %s)", c.ID, c.FleetWorkspaceName) }

var clusterID = regexp.MustCompile(`^(local|c-[a-z0-9-]+)$`)

// ClusterByID fetches a cluster. The failure is Gone if Rancher says that there is none.
func (c *Client) ClusterByID(ctx context.Context, id string) (Cluster, error) {
	var cluster Cluster
	err := c.Get(ctx, "/v3/clusters/"+url.PathEscape(id), &cluster)
	if id == "local" && StatusCode(err) == http.StatusForbidden {
		// A standard user may not see Rancher's own cluster, yet reaches it with whatever rights RBAC gives there.
		return Cluster{ID: id, Name: id}, nil
	}
	return cluster, err
}

// RecallCluster is ClusterByID for a cluster that was once found by name. To all but administrators, Rancher says
// Forbidden of a deleted cluster, which is not proof. That its provisioning cluster now has another id is.
func (c *Client) RecallCluster(ctx context.Context, name, id string) (Cluster, error) {
	cluster, err := c.ClusterByID(ctx, id)
	if StatusCode(err) != http.StatusForbidden {
		return cluster, err
	}
	if namespace, provisioned, ok := strings.Cut(name, "/"); ok {
		if successor, err := c.provisionedCluster(ctx, namespace, provisioned); err == nil && successor.ID != id {
			return Cluster{}, failure.New(failure.Gone, "Rancher has rebuilt %s as %s", id, successor.ID)
		}
	}
	return Cluster{}, fmt.Errorf("%w. Either this user has lost access to the cluster, or it has been deleted, which Rancher tells only "+
		"administrators. If it is deleted, run once as an administrator or drop its resources with `terraform state rm`", err)
}

// FindCluster fetches a cluster by id, by the id of a rancher2_cluster_v2 (namespace/name), by the id of a Harvester
// cloud credential (namespace:name), or by name.
// The failure is Gone if Rancher knows none.
func (c *Client) FindCluster(ctx context.Context, name string) (Cluster, error) {
	if name == "" {
		return Cluster{}, errors.New("the name is empty")
	}
	if IsCloudCredentialID(name) {
		return c.harvesterOf(ctx, name)
	}
	if namespace, provisioned, ok := strings.Cut(name, "/"); ok {
		return c.provisionedCluster(ctx, namespace, provisioned)
	}
	if clusterID.MatchString(name) {
		// A standard user is forbidden the ids that do not exist, and this may be a name.
		if cluster, err := c.ClusterByID(ctx, name); !failure.Is(err, failure.Gone) && !failure.Is(err, failure.Forbidden) {
			return cluster, err
		}
	}

	found, err := List[Cluster](ctx, c, "/v3/clusters", url.Values{"name": {name}})
	if err != nil {
		// A collection that is not found says nothing about the cluster.
		if failure.Is(err, failure.Gone) {
			err = failure.New(failure.Unreachable, "%w; check api_url", err)
		}
		return Cluster{}, err
	}
	found = slices.DeleteFunc(found, func(cluster Cluster) bool { return cluster.Name != name })
	if staying := slices.DeleteFunc(slices.Clone(found), Cluster.Removing); len(staying) > 0 {
		found = staying
	}
	switch len(found) {
	case 0:
		return Cluster{}, failure.New(failure.Gone, "it is not declared in the provider block, and Rancher at %s shows this user no cluster of that name or id", c.url)
	case 1:
		return found[0], nil
	}
	var ids []string
	for _, cluster := range found {
		ids = append(ids, cluster.whereabouts())
	}
	return Cluster{}, fmt.Errorf("the name is ambiguous: Rancher has %s; give the id, or namespace/name", strings.Join(ids, " and "))
}

// provisionedCluster waits for the management cluster, which Rancher makes a moment after the provisioning one.
func (c *Client) provisionedCluster(ctx context.Context, namespace, name string) (cluster Cluster, err error) {
	if validation.IsDNS1123Label(namespace) != nil || validation.IsDNS1123Subdomain(name) != nil {
		return Cluster{}, fmt.Errorf("it is not declared in the provider block, nor is it namespace/name of a Rancher cluster")
	}
	err = retry.Do(ctx, func() error {
		var provisioning struct{ Status struct{ ClusterName string } }
		err := c.Get(ctx, "/k8s/clusters/local/apis/provisioning.cattle.io/v1/namespaces/"+namespace+"/clusters/"+name, &provisioning)
		if failure.Is(err, failure.Gone) {
			return fmt.Errorf("it is not declared in the provider block, and Rancher has no such cluster: %w", err)
		} else if err != nil {
			return retried(err)
		}
		if id := provisioning.Status.ClusterName; id != "" {
			cluster, err = c.ClusterByID(ctx, id)
			if StatusCode(err) == http.StatusForbidden {
				// Its creator gets the right to see it a moment later still.
				return &failure.Error{Kind: failure.Forbidden, Transient: true, Err: err}
			} else if !failure.Is(err, failure.Gone) {
				return retried(err)
			}
		}
		return &failure.Error{Kind: failure.Unreachable, Transient: true, Starting: true, Err: errors.New("it is not yet provisioned: Rancher has given it no id")}
	})
	return cluster, err
}

// retried keeps a loop from repeating a request that has had its own retries.
func retried(err error) error {
	if err == nil {
		return nil
	}
	classified := failure.Of(err)
	classified.Err, classified.Transient = err, false
	return &classified
}
