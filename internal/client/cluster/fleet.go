// Package cluster turns the name in a `cluster` argument into a connection: to a cluster that the provider block
// declares, or else through Rancher's proxy. Connections are made on first use and shared.
package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"k8s.io/client-go/rest"

	"terraform-provider-farrier/internal/base/failure"
	"terraform-provider-farrier/internal/base/memo"
	"terraform-provider-farrier/internal/client/kube"
	"terraform-provider-farrier/internal/client/lease"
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

// Cluster is a resolved cluster.
type Cluster struct {
	*kube.Client
	Binding Binding
}

// Fleet is all that one provider block can reach. It is safe for concurrent use.
type Fleet struct {
	// Leases holds the credentials that Close revokes.
	Leases lease.Book
	// Refreshing is set by the first refresh. The plans that Terraform repeats during an apply have none.
	Refreshing atomic.Bool

	config   Config
	rancher  memo.Map[struct{}, *rancher.Client]
	clusters memo.Map[Binding, *Cluster]
	tunnels  memo.Map[string, *ssh.Tunnel]
	lookups  memo.Map[lookup, rancher.Cluster]
	said     sync.Map
}

// lookup is remembered only for a few seconds, because an apply may rebuild a cluster under its name.
type lookup struct {
	name, id string
	period   time.Time
}

const lookupPeriod = 5 * time.Second

// NewFleet makes a fleet without contacting anything.
func NewFleet(config Config) *Fleet { return &Fleet{config: config} }

// Resolve finds the cluster of a name: a declared one, or else Rancher's. The failure is Unknown while the connection
// is, and Gone if Rancher knows no such cluster.
//
// A resource whose name has not changed passes its binding as was. It then stays with that cluster, and looks the
// name up again, in Rancher alone, only if Rancher has deleted it.
func (f *Fleet) Resolve(ctx context.Context, name string, was Binding) (*Cluster, error) {
	if _, ok := was.Declared(); ok {
		return f.Recall(ctx, name, was)
	}
	if id, ok := was.RancherID(); ok {
		managed, err := f.lookUp(ctx, name, id)
		if failure.Is(err, failure.Gone) || managed.Removing() {
			if successor, err := f.lookUp(ctx, name, ""); err == nil || !managed.Removing() {
				return f.proxied(ctx, name, successor, err)
			}
		}
		return f.proxied(ctx, name, managed, err)
	}

	_, declared := f.config.Declared[name]
	switch {
	case name == "":
		return nil, errors.New("cluster is empty; give a cluster_name of the provider block, or a Rancher cluster's name or id")
	case declared || f.config.MoreUnknown:
		return f.declared(ctx, name)
	case f.config.Rancher == nil:
		others := cmp.Or(strings.Join(slices.Sorted(maps.Keys(f.config.Declared)), ", "), "no cluster")
		return nil, fmt.Errorf("cluster %q is not declared in the provider block, which has %s; "+
			"add a cluster block with that cluster_name, or a rancher block to look it up in", name, others)
	}
	managed, err := f.lookUp(ctx, name, "")
	return f.proxied(ctx, name, managed, err)
}

// Recall finds exactly the cluster of a binding, or resolves the name if there is no binding yet.
// The failure is Gone only if Rancher's own API says that the bound cluster no longer exists.
func (f *Fleet) Recall(ctx context.Context, name string, binding Binding) (*Cluster, error) {
	if declared, ok := binding.Declared(); ok {
		return f.declared(ctx, declared)
	}
	if id, ok := binding.RancherID(); ok {
		managed, err := f.lookUp(ctx, name, id)
		return f.proxied(ctx, name, managed, err)
	}
	return f.Resolve(ctx, name, "")
}

// Deleted asks Rancher afresh whether a cluster that does not answer has been deleted meanwhile.
func (f *Fleet) Deleted(ctx context.Context, cluster *Cluster) bool {
	id, ok := cluster.Binding.RancherID()
	if !ok {
		return false
	}
	f.lookups.Forget(lookup{id: id, period: time.Now().Truncate(lookupPeriod)})
	_, err := f.lookUp(ctx, cluster.Name(), id)
	return failure.Is(err, failure.Gone)
}

// Retired reports whether Rancher has deleted the cluster of a binding, or is deleting it.
func (f *Fleet) Retired(ctx context.Context, name string, binding Binding) bool {
	id, ok := binding.RancherID()
	if !ok {
		return false
	}
	managed, err := f.lookUp(ctx, name, id)
	return failure.Is(err, failure.Gone) || managed.Removing()
}

// Policy gives the when_unreachable that applies to a name and its binding.
func (f *Fleet) Policy(name string, binding Binding) Policy {
	if _, managed := binding.RancherID(); !managed {
		if declared, ok := f.config.Declared[name]; ok {
			return declared.WhenUnreachable
		}
	}
	if _, declared := binding.Declared(); declared || f.config.Rancher == nil {
		return Fail
	}
	return f.config.Rancher.WhenUnreachable
}

// Rancher gives the client of the rancher block. The failure is Unknown while its values are.
func (f *Fleet) Rancher(ctx context.Context) (*rancher.Client, error) {
	switch {
	case f.config.Rancher == nil:
		return nil, errors.New("this needs Rancher: add a rancher block to the provider, or set RANCHER_URL and RANCHER_TOKEN_KEY")
	case f.config.Rancher.Unknown:
		return nil, failure.New(failure.Unknown, "the rancher block has values that are not known until apply")
	}
	return f.rancher.Get(ctx, struct{}{}, func() (*rancher.Client, error) { return rancher.New(f.config.Rancher.Config) })
}

// Declares reports whether a name is, or may turn out to be, that of a cluster block.
func (f *Fleet) Declares(name string) bool {
	_, declared := f.config.Declared[name]
	return declared || f.config.MoreUnknown
}

// Managed asks Rancher afresh for a cluster, for what only Rancher can give, such as a token. It does not contact
// the cluster.
func (f *Fleet) Managed(ctx context.Context, name string) (*rancher.Client, rancher.Cluster, error) {
	client, err := f.Rancher(ctx)
	if err != nil {
		return nil, rancher.Cluster{}, fmt.Errorf("cluster %q: %w", name, err)
	}
	switch _, declared := f.config.Declared[name]; {
	case declared:
		return nil, rancher.Cluster{}, fmt.Errorf("cluster %q is declared in the provider block, and this needs one that Rancher manages; give its id in Rancher", name)
	case f.config.MoreUnknown:
		return nil, rancher.Cluster{}, failure.New(failure.Unknown, "cluster %q may be among the cluster blocks that are not known until apply", name)
	}
	managed, err := client.FindCluster(ctx, name)
	if err != nil {
		return nil, rancher.Cluster{}, fmt.Errorf("cluster %q: %w", name, err)
	}
	return client, managed, nil
}

// FirstTime reports whether this is the run's first call with key, so that a warning is given once.
func (f *Fleet) FirstTime(key string) bool {
	_, said := f.said.LoadOrStore(key, true)
	return !said
}

// Close revokes the open leases, and then ends the Rancher session that revoking needs.
func (f *Fleet) Close(ctx context.Context) error {
	leases := ctx
	if deadline, ok := ctx.Deadline(); ok {
		// A lease on a dead cluster must leave time for the logout.
		var cancel context.CancelFunc
		leases, cancel = context.WithTimeout(ctx, time.Until(deadline)*2/3)
		defer cancel()
	}
	err := f.Leases.ReleaseAll(leases)
	if client, ok := f.rancher.Peek(struct{}{}); ok {
		err = errors.Join(err, client.Logout(ctx))
	}
	return err
}

func (f *Fleet) declared(ctx context.Context, name string) (*Cluster, error) {
	declared, ok := f.config.Declared[name]
	switch {
	case declared.Unknown, !ok && f.config.MoreUnknown:
		return nil, failure.New(failure.Unknown, "cluster %q: its connection has values that are not known until apply", name)
	case !ok:
		return nil, &UndeclaredError{Name: name}
	}
	binding := Binding(declaredPrefix + name)
	restConfig := declared.Connection.restConfig
	if declared.Connection.SSH != nil {
		// Each caller waits for the host as long as its own context says, and so not inside the shared fetch below.
		config, err := f.throughSSH(ctx, name, declared.Connection)
		if err != nil {
			return nil, fmt.Errorf("cluster %q: %w", name, err)
		}
		restConfig = func() (*rest.Config, error) { return config, nil }
	}
	return f.clusters.Get(ctx, binding, func() (*Cluster, error) {
		config, err := restConfig()
		if err != nil {
			return nil, fmt.Errorf("cluster %q: %w", name, err)
		}
		client, err := kube.New(name, config)
		return &Cluster{Client: client, Binding: binding}, err
	})
}

// lookUp asks Rancher for the cluster with this id or, without one, this name.
func (f *Fleet) lookUp(ctx context.Context, name, id string) (rancher.Cluster, error) {
	client, err := f.Rancher(ctx)
	if err != nil {
		return rancher.Cluster{}, err
	}
	period := time.Now().Truncate(lookupPeriod)
	if id != "" {
		return f.lookups.Get(ctx, lookup{id: id, period: period}, func() (rancher.Cluster, error) { return client.RecallCluster(ctx, name, id) })
	}
	return f.lookups.Get(ctx, lookup{name: name, period: period}, func() (rancher.Cluster, error) { return client.FindCluster(ctx, name) })
}

// proxied turns the result of a lookup into a connection.
func (f *Fleet) proxied(ctx context.Context, name string, managed rancher.Cluster, err error) (*Cluster, error) {
	if err != nil {
		return nil, fmt.Errorf("cluster %q: %w", name, err)
	}
	binding := Binding(rancherPrefix + managed.ID)
	return f.clusters.Get(ctx, binding, func() (*Cluster, error) {
		client, err := f.Rancher(ctx)
		if err != nil {
			return nil, err
		}
		proxy, err := client.Proxy(name, managed.ID)
		return &Cluster{Client: proxy, Binding: binding}, err
	})
}
