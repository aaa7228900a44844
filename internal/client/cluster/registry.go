// Package cluster turns the name in a `cluster` argument into a connection: to a cluster that the provider block
// declares, or else through Rancher's proxy. Connections are made on first use and shared.
//
// The Registry resolves a name to an ID. Key whatever is kept per cluster by that ID: several names can mean one
// cluster, and several clusters behind SSH can have one URL.
package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"time"

	"k8s.io/client-go/rest"

	"terraform-provider-farrier/internal/base/failure"
	"terraform-provider-farrier/internal/base/memo"
	"terraform-provider-farrier/internal/client/kube"
	"terraform-provider-farrier/internal/client/rancher"
	"terraform-provider-farrier/internal/client/ssh"
)

// Config is the provider block.
type Config struct {
	Declared map[string]Declared
	// MoreUnknown says that there are cluster blocks whose names are not known until apply.
	MoreUnknown bool
	// Rancher is nil if there is none.
	Rancher *Rancher
}

// Declared is a cluster block.
type Declared struct {
	Connection      Connection
	WhenUnreachable Policy
	// Unknown says that some of its values are not known until apply.
	Unknown bool
}

// Rancher is the rancher block.
type Rancher struct {
	Config          rancher.Config
	WhenUnreachable Policy
	Unknown         bool
}

type Cluster struct {
	*kube.Client
	ID ID
}

// Registry is all that one provider block can reach. It is safe for concurrent use.
type Registry struct {
	config   Config
	rancher  memo.Map[struct{}, *rancher.Client]
	clusters memo.Map[ID, *Cluster]
	tunnels  memo.Map[string, *ssh.Tunnel]
	lookups  memo.Map[lookup, rancher.Cluster]
}

// lookup is the cache key of a request to Rancher. Its period makes it expire within seconds, because an apply may
// rebuild a cluster under the same name.
type lookup struct {
	name, id string
	period   time.Time
}

const lookupPeriod = 5 * time.Second

// NewRegistry makes a registry without contacting anything.
func NewRegistry(config Config) *Registry { return &Registry{config: config} }

// Resolve finds the cluster of a name: a declared one, or else Rancher's. It fails with Unknown while the connection has
// unknown values, and with Gone if Rancher knows no such cluster.
//
// A resource whose name has not changed passes the id from its state as prior, and then stays with that cluster. Only if
// Rancher has deleted the cluster is the name looked up again, and only in Rancher.
func (r *Registry) Resolve(ctx context.Context, name string, prior ID) (*Cluster, error) {
	if _, ok := prior.Declared(); ok {
		return r.ByID(ctx, name, prior)
	}
	if rancherID, ok := prior.RancherID(); ok {
		return r.sameOrRebuilt(ctx, name, rancherID)
	}

	switch {
	case name == "":
		return nil, errors.New("cluster is empty; give a cluster_name of the provider block, or a Rancher cluster's name or id")
	case r.Declares(name):
		return r.declared(ctx, name)
	case r.config.Rancher == nil:
		others := cmp.Or(strings.Join(slices.Sorted(maps.Keys(r.config.Declared)), ", "), "no cluster")
		return nil, fmt.Errorf("cluster %q is not declared in the provider block, which has %s; "+
			"add a cluster block with that cluster_name, or a rancher block to look it up in", name, others)
	}
	managed, err := r.lookUp(ctx, name, "")
	return r.proxied(ctx, name, managed, err)
}

// sameOrRebuilt gives Rancher's cluster of this id or, once Rancher deletes that, the one that has taken its name.
func (r *Registry) sameOrRebuilt(ctx context.Context, name, rancherID string) (*Cluster, error) {
	same, err := r.lookUp(ctx, name, rancherID)
	if !failure.Is(err, failure.Gone) && !same.Removing() {
		return r.proxied(ctx, name, same, err)
	}
	rebuilt, err := r.lookUp(ctx, name, "")
	if err != nil && same.Removing() {
		return r.proxied(ctx, name, same, nil)
	}
	return r.proxied(ctx, name, rebuilt, err)
}

// ByID finds exactly the cluster of a resolved id, or resolves the name if the id is empty.
// The failure is Gone only if Rancher's own API says that this cluster no longer exists.
func (r *Registry) ByID(ctx context.Context, name string, id ID) (*Cluster, error) {
	if declared, ok := id.Declared(); ok {
		return r.declared(ctx, declared)
	}
	if rancherID, ok := id.RancherID(); ok {
		managed, err := r.lookUp(ctx, name, rancherID)
		return r.proxied(ctx, name, managed, err)
	}
	return r.Resolve(ctx, name, "")
}

// IsDeleted asks Rancher, bypassing the cache, whether a cluster that does not answer has been deleted meanwhile.
func (r *Registry) IsDeleted(ctx context.Context, cluster *Cluster) bool {
	id, ok := cluster.ID.RancherID()
	if !ok {
		return false
	}
	r.lookups.Forget(lookup{id: id, period: time.Now().Truncate(lookupPeriod)})
	_, err := r.lookUp(ctx, cluster.Name(), id)
	return failure.Is(err, failure.Gone)
}

// IsBeingDeleted reports whether Rancher has deleted the cluster of a resolved id, or is deleting it.
func (r *Registry) IsBeingDeleted(ctx context.Context, name string, id ID) bool {
	rancherID, ok := id.RancherID()
	if !ok {
		return false
	}
	managed, err := r.lookUp(ctx, name, rancherID)
	return failure.Is(err, failure.Gone) || managed.Removing()
}

// Policy gives the when_unreachable that applies to a name and its resolved id.
func (r *Registry) Policy(name string, id ID) Policy {
	if _, managed := id.RancherID(); !managed {
		if declared, ok := r.config.Declared[name]; ok {
			return declared.WhenUnreachable
		}
	}
	if _, declared := id.Declared(); declared || r.config.Rancher == nil {
		return Fail
	}
	return r.config.Rancher.WhenUnreachable
}

// Rancher returns the client of the rancher block. It fails with Unknown while the block has unknown values.
func (r *Registry) Rancher(ctx context.Context) (*rancher.Client, error) {
	switch {
	case r.config.Rancher == nil:
		return nil, errors.New("this needs Rancher: add a rancher block to the provider, or set RANCHER_URL and RANCHER_TOKEN_KEY")
	case r.config.Rancher.Unknown:
		return nil, failure.New(failure.Unknown, "the rancher block has values that are not known until apply")
	}
	return r.rancher.Get(ctx, struct{}{}, func() (*rancher.Client, error) { return rancher.New(r.config.Rancher.Config) })
}

// Declares reports whether a name is, or may turn out to be, that of a cluster block.
func (r *Registry) Declares(name string) bool {
	_, declared := r.config.Declared[name]
	return declared || r.config.MoreUnknown
}

// InRancher looks a cluster up in Rancher, bypassing the cache, for what only Rancher can give, such as a token. It does
// not contact the cluster.
func (r *Registry) InRancher(ctx context.Context, name string) (*rancher.Client, rancher.Cluster, error) {
	client, err := r.Rancher(ctx)
	if err != nil {
		return nil, rancher.Cluster{}, fmt.Errorf("cluster %q: %w", name, err)
	}
	switch _, declared := r.config.Declared[name]; {
	case declared:
		return nil, rancher.Cluster{}, fmt.Errorf("cluster %q is declared in the provider block, and this needs one that Rancher manages; give its id in Rancher", name)
	case r.config.MoreUnknown:
		return nil, rancher.Cluster{}, failure.New(failure.Unknown, "cluster %q may be among the cluster blocks that are not known until apply", name)
	}
	managed, err := client.FindCluster(ctx, name)
	if err != nil {
		return nil, rancher.Cluster{}, fmt.Errorf("cluster %q: %w", name, err)
	}
	return client, managed, nil
}

// Logout ends the Rancher session, if the registry has logged in.
func (r *Registry) Logout(ctx context.Context) error {
	if client, ok := r.rancher.Peek(struct{}{}); ok {
		return client.Logout(ctx)
	}
	return nil
}

func (r *Registry) declared(ctx context.Context, name string) (*Cluster, error) {
	declared, ok := r.config.Declared[name]
	switch {
	case declared.Unknown, !ok && r.config.MoreUnknown:
		return nil, failure.New(failure.Unknown, "cluster %q: its connection has values that are not known until apply", name)
	case !ok:
		return nil, &UndeclaredError{Name: name}
	}
	id := ID(declaredPrefix + name)
	restConfig := declared.Connection.restConfig
	if declared.Connection.SSH != nil {
		// This is outside the shared fetch below, so that each caller waits for the host as long as its own context allows.
		config, err := r.throughSSH(ctx, name, declared.Connection)
		if err != nil {
			return nil, fmt.Errorf("cluster %q: %w", name, err)
		}
		restConfig = func() (*rest.Config, error) { return config, nil }
	}
	return r.clusters.Get(ctx, id, func() (*Cluster, error) {
		config, err := restConfig()
		if err != nil {
			return nil, fmt.Errorf("cluster %q: %w", name, err)
		}
		client, err := kube.New(name, config)
		return &Cluster{Client: client, ID: id}, err
	})
}

// lookUp asks Rancher for the cluster with this id or, without one, this name.
func (r *Registry) lookUp(ctx context.Context, name, id string) (rancher.Cluster, error) {
	client, err := r.Rancher(ctx)
	if err != nil {
		return rancher.Cluster{}, err
	}
	period := time.Now().Truncate(lookupPeriod)
	if id != "" {
		return r.lookups.Get(ctx, lookup{id: id, period: period}, func() (rancher.Cluster, error) { return client.RefreshCluster(ctx, name, id) })
	}
	return r.lookups.Get(ctx, lookup{name: name, period: period}, func() (rancher.Cluster, error) { return client.FindCluster(ctx, name) })
}

// proxied turns the result of a lookup into a connection.
func (r *Registry) proxied(ctx context.Context, name string, managed rancher.Cluster, err error) (*Cluster, error) {
	if err != nil {
		return nil, fmt.Errorf("cluster %q: %w", name, err)
	}
	id := ID(rancherPrefix + managed.ID)
	shared, err := r.clusters.Get(ctx, id, func() (*Cluster, error) {
		client, err := r.Rancher(ctx)
		if err != nil {
			return nil, err
		}
		proxy, err := client.Proxy(name, managed.ID)
		return &Cluster{Client: proxy, ID: id}, err
	})
	if err != nil {
		return nil, err
	}
	return &Cluster{Client: shared.Named(name), ID: id}, nil
}

func (r *Registry) throughSSH(ctx context.Context, name string, connection Connection) (*rest.Config, error) {
	through, err := r.tunnels.Get(ctx, name, func() (*ssh.Tunnel, error) {
		if !reflect.DeepEqual(connection, Connection{SSH: connection.SSH}) {
			return nil, errors.New("with ssh, the address and the credentials come from the kubeconfig on that host; " +
				"remove the block's other connection arguments, and give the path there as kubeconfig_path in ssh")
		}
		return ssh.New(*connection.SSH)
	})
	if err != nil {
		return nil, err
	}
	return through.RESTConfig(ctx)
}
