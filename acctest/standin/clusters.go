package standin

import (
	"cmp"
	"context"
	"fmt"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
)

// Cluster is a cluster that Rancher manages. One rebuilt under the same name is another Cluster.
type Cluster struct {
	ID                string // of the management cluster, such as "c-m-jpwdl97s"
	Namespace, Name   string // of the provisioning cluster
	RegistrationToken string

	world    *world
	uid      types.UID
	imported bool
	rollout  rollout

	// The rest is guarded by world.mu.
	server        *apiServer // nil until provisioned
	pending       *apiServer // what the first node will bring
	tunnel        context.Context
	cut           context.CancelFunc
	harvester     string // its version, if it is one
	harvesterDown bool
	unnoticed     bool // Rancher still counts it as connected
	accounts      bool // the proxy takes service accounts' tokens
	held          bool // its nodes are slow to take a new spec
	troubles      troubles
	joins         [][]string
}

// ClusterSpec describes a cluster to add.
type ClusterSpec struct {
	Name      string
	Namespace string // "fleet-default" unless set
	Labels    map[string]string
	// Server is the API server behind the proxy; clusters may share one. Nil leaves the cluster without nodes.
	Server *rest.Config
	// Imported gives it an id like "c-x7k2p", which is also the provisioning cluster's name.
	Imported bool
}

// AddCluster creates a provisioning cluster, and returns once Rancher has caught up with it.
func (r *Rancher) AddCluster(ctx context.Context, spec ClusterSpec) (*Cluster, error) {
	metadata := object{"name": spec.Name, "namespace": cmp.Or(spec.Namespace, "fleet-default"), "labels": spec.Labels}
	body := object{"metadata": metadata, "spec": object{"kubernetesVersion": "v1.34.3+rke2r1", "rkeConfig": object{}}}
	if spec.Imported {
		id := "c-" + randomName(5)
		metadata["name"], metadata["annotations"] = id, object{idAnnotation: id, displayNameAnnotation: spec.Name}
		body["spec"] = object{}
	}
	if err := r.world.local.ensureNamespace(ctx, text(metadata, "namespace")); err != nil {
		return nil, err
	}
	created, err := r.world.local.create(ctx, provisioningClusters, "Cluster", body)
	if err != nil {
		return nil, fmt.Errorf("adding cluster %s: %w", spec.Name, err)
	}
	c, err := r.world.reconcile(ctx, created.GetNamespace(), created.GetName())
	if err != nil || spec.Server == nil {
		return c, err
	}
	return c, c.Attach(ctx, spec.Server)
}

// Cluster finds a cluster of fleet-default by name, or any by id. It returns nil if there is none.
func (r *Rancher) Cluster(nameOrID string) *Cluster {
	return r.world.find(func(c *Cluster) bool {
		return c.ID == nameOrID || c.Namespace == "fleet-default" && c.Name == nameOrID
	})
}

// Prepare readies machines for clusters that others will create under that name, as rancher2_cluster_v2
// does. The first comes up at once on the first server, its rebuild on the second, and so on; the last repeats.
func (r *Rancher) Prepare(name string, servers ...*rest.Config) {
	r.world.prepare(name, machines{servers: servers})
}

// PrepareCustom is Prepare for a cluster that comes up only when a node runs its registration command.
func (r *Rancher) PrepareCustom(name string, servers ...*rest.Config) {
	r.world.prepare(name, machines{servers: servers, custom: true})
}

// Attach provisions the cluster, with that API server behind the proxy.
func (c *Cluster) Attach(ctx context.Context, config *rest.Config) error {
	server, err := dial(config)
	if err != nil {
		return err
	}
	return c.change(ctx, func() { c.attach(server) })
}

// Disconnect takes the cluster's agent down, which also ends the requests in flight.
func (c *Cluster) Disconnect(ctx context.Context) error {
	return c.change(ctx, func() { c.disconnect(); c.unnoticed = false })
}

// DisconnectUnnoticed is Disconnect as it is in the first seconds, before the cluster's conditions say so.
func (c *Cluster) DisconnectUnnoticed(ctx context.Context) error {
	return c.change(ctx, func() { c.disconnect(); c.unnoticed = true })
}

// Connect brings the agent back.
func (c *Cluster) Connect(ctx context.Context) error {
	return c.change(ctx, func() { c.attach(c.server) })
}

// EnableJWTAuthentication lets the cluster's own service accounts through the proxy, which by default refuses them.
func (c *Cluster) EnableJWTAuthentication(ctx context.Context) error {
	return c.change(ctx, func() { c.accounts = true })
}

// Delete removes the cluster from Rancher. Objects on its API server stay.
func (c *Cluster) Delete(ctx context.Context) error {
	if err := c.world.local.delete(ctx, provisioningClusters, c.Namespace, c.Name); err != nil {
		return err
	}
	_, err := c.world.reconcile(ctx, c.Namespace, c.Name)
	return err
}

// change edits the cluster under the lock, and returns once its conditions say so.
func (c *Cluster) change(ctx context.Context, edit func()) error {
	c.world.mu.Lock()
	edit()
	c.world.mu.Unlock()
	_, err := c.world.reconcile(ctx, c.Namespace, c.Name)
	return err
}

func (c *Cluster) attach(server *apiServer) {
	if c.server != server || c.tunnel == nil {
		c.disconnect()
		c.server = server
		c.tunnel, c.cut = context.WithCancel(context.Background())
	}
}

func (c *Cluster) disconnect() {
	if c.tunnel != nil {
		c.cut()
		c.tunnel = nil
	}
}

// link is the way to a cluster at one moment.
type link struct {
	server                   *apiServer      // nil until provisioned
	tunnel                   context.Context // nil while the agent is down
	harvester                string
	accounts, held           bool
	harvesterDown, unnoticed bool
}

func (c *Cluster) link() link {
	c.world.mu.Lock()
	defer c.world.mu.Unlock()
	return link{c.server, c.tunnel, c.harvester, c.accounts, c.held, c.harvesterDown, c.unnoticed}
}

func (l link) connected() bool { return l.server != nil && l.tunnel != nil }
