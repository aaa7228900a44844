package scope

import (
	"cmp"
	"context"

	"terraform-provider-farrier/internal/base/failure"
	"terraform-provider-farrier/internal/client/cluster"
)

// Under when_unreachable = "defer", the scope decides whether a write waits for a later run. What the resource keeps
// meanwhile is up to its caller.

// deferredKey is the run's key for a cluster, by name or by id, on which a write has been deferred.
type deferredKey struct{ nameOrID string }

func (r *Reference) deferredKeys() []deferredKey {
	return []deferredKey{{r.Name}, {cmp.Or(string(r.ID), r.Name)}}
}

// Defer holds back the rest of this run's writes to the cluster. Should it return halfway through the apply, they would
// overtake a write that they depend on.
func (s *Scope) Defer(on *Reference) {
	for _, key := range on.deferredKeys() {
		s.Run.Count(key)
	}
}

func (s *Scope) isHeldBack(on *Reference) bool {
	keys := on.deferredKeys()
	return s.Run.Counted(keys[0]) || s.Run.Counted(keys[1])
}

// deferOnOutage runs a write, and sets IsDeferred if it has to wait for its cluster.
func (s *Scope) deferOnOutage(ctx context.Context, write func() (*cluster.Cluster, error)) error {
	if !s.MayDefer || s.nextPolicy() != cluster.Defer {
		_, err := write()
		return err
	}
	if s.isHeldBack(s.Next) {
		s.IsDeferred = true
		return errHeldBack(s.Next)
	}
	on, err := write()
	isDown := ctx.Err() == nil && failure.Down(err)
	s.IsDeferred = err != nil && (isDown || isDead(ctx, on, err))
	return err
}

func errHeldBack(on *Reference) error {
	return failure.New(failure.Unreachable, "cluster %q did not answer earlier in this run", on.Name)
}

// explainDeferredDelete says why a destroy fails. The CLI drops a resource from the state if its destroy succeeds, and
// no other place could keep it.
func explainDeferredDelete(err error) error {
	const advice = "The destroy is deferred: the resource stays in the state, and every apply tries again. Only an error can keep it there. " +
		"If the cluster is dead for good, set when_unreachable = \"forget\"."
	// This is a refusal, so that the usual advice on outages is left out.
	return failure.New(failure.Refused, "%s\n\n%s", failure.Sentence(err), advice)
}
