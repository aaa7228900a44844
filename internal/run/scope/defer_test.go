package scope_test

import (
	"context"
	"testing"

	"terraform-provider-farrier/internal/base/change"
	"terraform-provider-farrier/internal/client/cluster"
	"terraform-provider-farrier/internal/run"
	"terraform-provider-farrier/internal/run/scope"
)

// The CLI rejects a second plan in which the cluster's id has become unknown.
func TestThePlanBeforeAnUpdateWaitsForABusyClusterUnderDefer(t *testing.T) {
	f := newFixture(cluster.Defer, run.Fresh)
	f.MayDefer = true
	replies := []error{errBusy, nil}
	plan, err := f.Plan(t.Context(), nil, func(context.Context, *cluster.Cluster) (change.Kind, error) {
		reply := replies[0]
		replies = replies[1:]
		return change.Update, reply
	})
	if err != nil || plan.Cluster != scope.Same || f.Next.ID != f.Prior.ID {
		t.Errorf("got status %d, the id %q and %v", plan.Cluster, f.Next.ID, err)
	}
}
