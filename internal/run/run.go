// Package run holds what one run of the CLI knows, whatever the resource type: its clusters, its phase, the credentials
// to revoke, the warnings already given, the owner ids that it draws, and the locks that keep its resources from
// working on one object at once. The CLI starts a provider process for each run.
package run

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"terraform-provider-farrier/internal/client/cluster"
	"terraform-provider-farrier/internal/client/lease"
)

// Run is one plan or one apply. It is safe for concurrent use.
type Run struct {
	Clusters *cluster.Registry
	// Leases holds the credentials that Close revokes.
	Leases lease.Tracker

	phase  atomic.Int32
	counts sync.Map
}

// New starts a run without contacting anything.
func New(config cluster.Config) *Run { return &Run{Clusters: cluster.NewRegistry(config)} }

// Count gives the number of this run's calls with key, this one included. The key must be comparable. One that is about
// a cluster has the cluster's kube.Key or name, never its URL: every RKE2 behind SSH has the same one.
func (r *Run) Count(key any) int64 {
	count, _ := r.counts.LoadOrStore(key, &atomic.Int64{})
	return count.(*atomic.Int64).Add(1)
}

// Counted reports whether Count has been called with key.
func (r *Run) Counted(key any) bool {
	_, found := r.counts.Load(key)
	return found
}

// FirstTime reports whether this is the run's first call with key, so that a warning is given once.
func (r *Run) FirstTime(key string) bool { return r.Count(key) == 1 }

// Close revokes the open leases, and then ends the Rancher session that revoking needs.
func (r *Run) Close(ctx context.Context) error {
	leases := ctx
	if deadline, ok := ctx.Deadline(); ok {
		// A lease on a dead cluster must leave time for the logout.
		var cancel context.CancelFunc
		leases, cancel = context.WithTimeout(ctx, time.Until(deadline)*2/3)
		defer cancel()
	}
	return errors.Join(r.Leases.ReleaseAll(leases), r.Clusters.Logout(ctx))
}

// Phase is what a run can tell of itself from the calls that it has had. The protocol does not say whether a plan is
// the one that the user will see, or the one that the CLI makes again just before each change of an apply.
type Phase int32

// The phases. A run only ever goes on to a later one.
const (
	// Fresh means that no resource with a state has come up, so all that was planned so far is new.
	Fresh Phase = iota
	// Unrefreshed means that a resource with a state was planned without a refresh: this is an apply, or a plan with
	// -refresh=false. Such a plan must not turn an update into a replacement, or a known value into an unknown one.
	Unrefreshed
	// Refreshed means that a resource was refreshed, so this is the plan that the user sees.
	Refreshed
)

// Phase gives the latest phase that the run has reached.
func (r *Run) Phase() Phase { return Phase(r.phase.Load()) }

// Reach notes that the run is in this phase, unless it is in a later one.
func (r *Run) Reach(phase Phase) {
	for was := r.Phase(); was < phase; was = r.Phase() {
		r.phase.CompareAndSwap(int32(was), int32(phase))
	}
}
