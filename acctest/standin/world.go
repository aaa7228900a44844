package standin

import (
	"context"
	"slices"
	"sync"
	"time"

	"k8s.io/client-go/rest"
)

// world is what a Rancher shares with its forks: the local API server and the clusters.
type world struct {
	local             *apiServer
	started           time.Time
	serverURL, caCert string // as raw registration tokens have them

	running context.Context // ends with the controller

	reconciling sync.Mutex
	step        time.Duration // how long each stage of a rollout lasts

	mu       sync.Mutex
	clusters []*Cluster
	grants   []grant
	prepared map[string]machines // by cluster name
}

type machines struct {
	servers []*rest.Config
	custom  bool
}

func newWorld(ctx context.Context, config *rest.Config) (*world, error) {
	local, err := dial(config)
	if err != nil {
		return nil, err
	}
	return &world{local: local, started: time.Now(), prepared: map[string]machines{}}, local.seedRancher(ctx)
}

func (w *world) find(match func(*Cluster) bool) *Cluster {
	w.mu.Lock()
	defer w.mu.Unlock()
	if i := slices.IndexFunc(w.clusters, match); i >= 0 {
		return w.clusters[i]
	}
	return nil
}

func (w *world) cluster(id string) *Cluster {
	return w.find(func(c *Cluster) bool { return c.ID == id })
}

func (w *world) prepare(name string, m machines) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.prepared[name] = m
}

// add starts tracking c, on the machines that were prepared for its name.
func (w *world) add(c *Cluster) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	if m := w.prepared[c.Name]; len(m.servers) > 0 {
		server, err := dial(m.servers[0])
		if err != nil {
			return err
		}
		if len(m.servers) > 1 {
			w.prepared[c.Name] = machines{m.servers[1:], m.custom}
		}
		if m.custom {
			c.pending = server
		} else {
			c.attach(server)
		}
	}
	if c.ID == "local" {
		c.attach(w.local)
	}
	w.clusters = append(w.clusters, c)
	return nil
}

func (w *world) forget(c *Cluster) {
	w.mu.Lock()
	defer w.mu.Unlock()
	c.disconnect()
	w.clusters = slices.DeleteFunc(w.clusters, func(other *Cluster) bool { return other == c })
}
