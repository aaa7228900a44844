// Package provisioning knows what Rancher does with a provisioning cluster once it is written: which specs its
// controllers refuse, what a change does to the machines, when the nodes run it, and how the cluster goes.
//
// It writes no spec. That is the apply engine's job, which a [Change] surrounds: [Change.Plan] in a plan, and
// [Change.Prepare] and [Change.Finish] before and after the write. The day-2 operations are the exception, and never go
// through the engine, since to write one is to start it.
package provisioning

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"terraform-provider-farrier/internal/base/failure"
	"terraform-provider-farrier/internal/base/field"
	"terraform-provider-farrier/internal/client/kube"
	"terraform-provider-farrier/internal/run"
	"terraform-provider-farrier/internal/task/machineconfig"
)

const apiVersion = "provisioning.cattle.io/v1"

// Ref names a provisioning cluster.
func Ref(namespace, name string) kube.Ref {
	return kube.Ref{APIVersion: apiVersion, Kind: "Cluster", Namespace: namespace, Name: name}
}

// Warn gives the user a warning.
type Warn = func(summary, detail string)

// Change is a create or an update of a cluster.
type Change struct {
	// Run is needed only in a plan.
	Run *run.Run
	// Live is the state's cluster before the write, or nil if there is none.
	Live *unstructured.Unstructured
	// Previous and Planned are the object as the state's and the planned arguments give it, with the operations and
	// without write-only values. In a plan, any part of Planned may be schema.Unknown.
	Previous, Planned map[string]any
	// WriteOnly lists the places that may get new write-only values.
	WriteOnly []field.Path
	// Imported says that the state has come from an import or a move, and that nothing was written since.
	Imported bool
	// Pending is what the last apply has left unfinished.
	Pending Pending
	// Wait says whether to wait for the nodes. Operations are always waited for.
	Wait bool
}

// Pending is what an apply has left unfinished. It is kept between runs.
type Pending struct {
	// UID is the cluster's. None of this holds for another of the same name.
	UID types.UID `json:"uid,omitempty"`
	// Nodes says that they were not seen to run the spec, and DroppedPools that those pools were not seen to go.
	Nodes        bool     `json:"nodes,omitempty"`
	DroppedPools []string `json:"droppedPools,omitempty"`
	// Operations has those that were asked for and have not succeeded, by their field.
	Operations map[string]Progress `json:"operations,omitempty"`
}

// IsDue reports whether the next apply has something to start or to wait for.
func (p Pending) IsDue() bool {
	for _, progress := range p.Operations {
		if progress.Failure == "" {
			return true
		}
	}
	return p.Nodes
}

// Warn repeats the failure of each operation that has not been asked for again.
func (p Pending) Warn(warn Warn) {
	for _, op := range operations {
		if reason := p.Operations[op.field].Failure; reason != "" {
			warn("The last "+op.noun+" failed", reason)
		}
	}
}

func (c Change) ref() kube.Ref {
	return Ref(text(c.Planned, "metadata", "namespace"), text(c.Planned, "metadata", "name"))
}

func (c Change) live() map[string]any {
	if c.Live == nil {
		return nil
	}
	return c.Live.Object
}

// asCreate gives the change for a cluster that is made anew, to which nothing in the state applies.
func (c Change) asCreate() Change { return Change{Run: c.Run, Planned: c.Planned, Wait: c.Wait} }

// Plan refuses what Rancher would, and warns of what the change does to machines and nodes. It writes nothing.
func (c Change) Plan(ctx context.Context, client *kube.Client, warn Warn) error {
	if c.Live != nil && kube.RefOf(c.Live) != c.ref() {
		// Terraform plans the update of a resource before the create that replaces it.
		c.Run.Count(replacedKey{client.Key(), c.Live.GetUID()})
		return nil
	}
	if c.Live == nil {
		c = c.asCreate()
	}
	err := errors.Join(Validate(c.Planned), c.checkWebhookRules(), c.checkDrivers())
	if err != nil {
		return c.refusal(client, err)
	}
	if err := c.checkMachineConfigs(ctx, client, client.GetCached); err != nil {
		return err
	}
	if err := c.planOperations(ctx, client, warn); err != nil || c.Live == nil {
		return err
	}
	c.warnOfMachines(ctx, client, warn)
	c.warnOfRestarts(warn)
	return nil
}

func (c Change) refusal(client *kube.Client, reason error) error {
	return fmt.Errorf("cluster %q: %s: %w", client.Name(), c.ref(), reason)
}

// Prepare comes just before the write. It refuses what the write would only seem to achieve.
func (c Change) Prepare(ctx context.Context, client *kube.Client) error {
	c.Run = nil // What a plan has counted on must have happened by now.
	if c.Live == nil {
		c = c.asCreate()
	}
	if err := errors.Join(Validate(c.Planned), c.checkDrivers(), c.checkCounters()); err != nil {
		return c.refusal(client, err)
	}
	if err := c.checkMachineConfigs(ctx, client, client.Get); err != nil || c.Live == nil {
		return err
	}
	return c.withdrawRequests(ctx, client)
}

// Finish comes just after the write. It starts the operations that were asked for, and waits for them and for the nodes.
// It gives the cluster as it was last seen and what is left to do, beside an error too.
func (c Change) Finish(ctx context.Context, client *kube.Client, written *unstructured.Unstructured, warn Warn) (*unstructured.Unstructured, Pending, error) {
	if c.Live == nil || c.Live.GetUID() != written.GetUID() {
		c = c.asCreate()
	}
	if c.Pending.UID != written.GetUID() {
		c.Pending = Pending{}
	}
	if err := machineconfig.DeleteReleased(ctx, client, c.Live, written); err != nil {
		warn("A machine config was not deleted", failure.Sentence(err)+" No pool uses it, and it goes with the cluster.")
	}
	w := &waiter{
		client: client, warn: warn, cluster: written, planned: c.Planned, waitsForNodes: c.Wait, reachesNodesLate: c.reachesNodesLate(),
		pending: Pending{UID: written.GetUID(), Nodes: true, DroppedPools: c.droppedPools(), Operations: c.operationsToFollow()},
	}
	w.quoter.learn(c.Live)
	err := w.run(ctx)
	if !w.pending.Nodes && len(w.pending.Operations) == 0 {
		return w.cluster, Pending{}, err
	}
	return w.cluster, w.pending, err
}

// droppedPools names the pools whose machines must go.
func (c Change) droppedPools() []string {
	dropped := slices.Clone(c.Pending.DroppedPools)
	for _, p := range poolsOf(c.live()) {
		if findPool(c.Planned, p.name()) == nil && !slices.Contains(dropped, p.name()) {
			dropped = append(dropped, p.name())
		}
	}
	return dropped
}
