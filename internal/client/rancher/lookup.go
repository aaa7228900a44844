package rancher

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/rancher/norman/clientbase"
	"k8s.io/apimachinery/pkg/util/validation"

	"terraform-provider-farrier/internal/base/failure"
	"terraform-provider-farrier/internal/base/retry"
	"terraform-provider-farrier/internal/client/kube"
)

var clusterID = regexp.MustCompile(`^(local|c-[a-z0-9-]+)$`)

// ClusterByID fetches a cluster. The failure is Gone if Rancher says that there is none.
func (c *Client) ClusterByID(ctx context.Context, id string) (Cluster, error) {
	var cluster Cluster
	err := c.Get(ctx, "/v3/clusters/"+url.PathEscape(id), &cluster)
	if id == "local" && StatusCode(err) == http.StatusForbidden {
		// A standard user may not see Rancher's own cluster, yet reaches it with whatever rights RBAC gives there.
		// It is up, or Rancher would not have answered.
		return Cluster{ID: id, Name: id, Conditions: []Condition{{Type: "Ready", Status: "True"}}}, nil
	}
	reply, _ := errors.AsType[*clientbase.APIError](err)
	namesCluster := reply != nil && strings.Contains(reply.Msg, id)
	if failure.Is(err, failure.Gone) && !namesCluster {
		return Cluster{}, wrongAPIURL(err)
	}
	if err == nil {
		c.noteAgent(cluster)
	}
	return cluster, err
}

// RefreshCluster is ClusterByID for a cluster that was once found by name. Only administrators get NotFound for a deleted
// cluster. Others get Forbidden, which counts as Gone only if the name is that of a provisioning cluster, and that no longer
// exists or has another id.
func (c *Client) RefreshCluster(ctx context.Context, name, id string) (Cluster, error) {
	cluster, err := c.ClusterByID(ctx, id)
	if StatusCode(err) != http.StatusForbidden {
		return cluster, err
	}
	presence := kube.PresenceUnknown
	if namespace, provisioned, ok := strings.Cut(name, "/"); ok {
		presence = c.presenceOf(ctx, provisioningCluster(namespace, provisioned))
		if presence == kube.Absent {
			return Cluster{}, failure.New(failure.Gone, "Rancher has deleted %s", id)
		}
		if successor, err := c.provisionedCluster(ctx, namespace, provisioned); err == nil && successor.ID != id {
			return Cluster{}, failure.New(failure.Gone, "Rancher has rebuilt %s as %s", id, successor.ID)
		}
	}
	if presence == kube.Present {
		return Cluster{}, fmt.Errorf("%w. A cluster of that name still exists, and this user has no access to it; add the user under "+
			"its Members, or drop its resources with `terraform state rm`", err)
	}
	// Nothing is known of the cluster, so when_unreachable applies.
	return Cluster{}, failure.New(failure.Unreachable, "%w. Either this user has lost access to the cluster, or it has been deleted, which "+
		"Rancher tells only administrators. If it is deleted, set when_unreachable = \"forget\" in the rancher block and destroy its "+
		"resources, or drop them with `terraform state rm`", err)
}

func provisioningCluster(namespace, name string) kube.Ref {
	return kube.Ref{APIVersion: "provisioning.cattle.io/v1", Kind: "Cluster", Namespace: namespace, Name: name}
}

// presenceOf asks Rancher's own cluster about an object that the user may not read.
func (c *Client) presenceOf(ctx context.Context, ref kube.Ref) kube.Presence {
	own, err := c.own.Get(ctx, struct{}{}, func() (*kube.Client, error) { return c.Proxy("local", "local") })
	if err != nil {
		return kube.PresenceUnknown
	}
	return own.PresenceOf(ctx, ref)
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
		cluster, err := c.ClusterByID(ctx, name)
		if !failure.Is(err, failure.Gone) && !failure.Is(err, failure.Forbidden) {
			return cluster, err
		}
	}

	found, err := c.listClusters(ctx, url.Values{"name": {name}})
	if err != nil {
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
		ids = append(ids, cluster.idAndWorkspace())
	}
	return Cluster{}, fmt.Errorf("the name is ambiguous: Rancher has %s; give the id, or namespace/name", strings.Join(ids, " and "))
}

// provisionedCluster waits for the management cluster, which Rancher makes a moment after the provisioning one.
func (c *Client) provisionedCluster(ctx context.Context, namespace, name string) (cluster Cluster, err error) {
	if validation.IsDNS1123Label(namespace) != nil || validation.IsDNS1123Subdomain(name) != nil {
		return Cluster{}, errors.New("it is not declared in the provider block, nor is it namespace/name of a Rancher cluster")
	}
	err = retry.Do(ctx, func() error {
		var provisioning struct{ Status struct{ ClusterName string } }
		err := c.Get(ctx, "/k8s/clusters/local/apis/provisioning.cattle.io/v1/namespaces/"+namespace+"/clusters/"+name, &provisioning)
		switch {
		case failure.Is(err, failure.Gone):
			return fmt.Errorf("it is not declared in the provider block, and Rancher has no such cluster: %w", err)
		case StatusCode(err) == http.StatusForbidden:
			return c.explainHiddenCluster(ctx, provisioningCluster(namespace, name), err)
		case err != nil:
			return withoutRetry(err)
		}
		if id := provisioning.Status.ClusterName; id != "" {
			cluster, err = c.ClusterByID(ctx, id)
			if StatusCode(err) == http.StatusForbidden {
				// Its creator gets the right to see it a moment later still.
				return &failure.Error{Kind: failure.Forbidden, Transient: true, Err: err}
			} else if !failure.Is(err, failure.Gone) {
				return withoutRetry(err)
			}
		}
		return &failure.Error{Kind: failure.Unreachable, Transient: true, Starting: true, Err: errors.New("it is not yet provisioned: Rancher has given it no id")}
	})
	return cluster, err
}

// explainHiddenCluster classifies the 403 for a provisioning cluster that is being looked up. As with a lookup by name,
// one that is not known to exist counts as not built yet. No resource is on it, so none can leave the state by that.
func (c *Client) explainHiddenCluster(ctx context.Context, ref kube.Ref, refusal error) error {
	switch c.presenceOf(ctx, ref) {
	case kube.Absent:
		return failure.New(failure.Gone, "it is not declared in the provider block, and Rancher has no such cluster")
	case kube.Present:
		// Its creator's rights may be on their way.
		hidden := fmt.Errorf("%w. The cluster exists; add this user under its Members", refusal)
		return &failure.Error{Kind: failure.Forbidden, Transient: true, Err: hidden}
	}
	return &failure.Error{Kind: failure.Gone, Err: explainForbidden(refusal)}
}

// explainForbidden words the 403 that a standard user gets both for a missing cluster and for someone else's.
func explainForbidden(err error) error {
	return fmt.Errorf("%w. Either there is no such cluster, or this user is not a member of it; "+
		"check the name, or add the user under the cluster's Members", err)
}

// withoutRetry keeps an outer loop from repeating a request that has had its own retries.
func withoutRetry(err error) error {
	if err == nil {
		return nil
	}
	classified := failure.Of(err)
	classified.Err, classified.Transient = err, false
	return &classified
}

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
