package lifecycle

import (
	"context"
	"fmt"

	"terraform-provider-farrier/internal/base/failure"
	"terraform-provider-farrier/internal/client/cluster"
	"terraform-provider-farrier/internal/run"
)

// MayReplace reports whether this is the plan that the user sees. Terraform plans each update again during apply, when
// unknown values have become known, and rejects a replacement there.
func (s *Site) MayReplace() bool { return s.Run.Phase() == run.Refreshed }

// Strands reports whether an update on the cluster on would leave the resource's object behind on the one that it is
// bound to. A plan must then show a replacement if it may, and an update must stop before it writes.
//
// Call it when on does not have the object under its known uid. find runs on the old cluster, and its failure is Gone
// if there is nothing to remove there.
func (s *Site) Strands(ctx context.Context, on *cluster.Cluster, find Work) (bool, error) {
	if !s.Elsewhere(on) || s.Run.Clusters.IsBeingDeleted(ctx, s.Prior.name(), s.Prior.binding()) {
		return false, nil
	}
	old, err := s.Run.Clusters.ByID(ctx, s.Prior.name(), s.Prior.binding())
	if err == nil {
		err = s.run(ctx, old, find)
	}
	switch {
	case err == nil, failure.Is(err, failure.Unknown):
		return true, nil
	case failure.Is(err, failure.Gone):
		return false, nil
	case undeclared(err):
		s.warnLeftBehind()
		return false, nil
	case failure.Dead(err) && s.policy(s.Prior) == cluster.Forget:
		s.warnForgotten(err)
		return false, nil
	case failure.Is(err, failure.Unreachable):
		return true, nil // The destroy of the replacement will tell.
	}
	return false, err
}

func (s *Site) warnLeftBehind() {
	s.warnOnce("left "+s.Prior.name(), "Left behind",
		fmt.Sprintf("Cluster %q is no longer in the provider block, so what moves away from it is not removed there.", s.Prior.name()))
}

func (s *Site) warnForgotten(err error) {
	s.warnOnce("forgotten "+s.Prior.name(), "Cluster forgotten",
		sentence(err)+"\n\nAs when_unreachable is \"forget\", its resources leave the state, and whatever they did stays on the cluster.")
}
