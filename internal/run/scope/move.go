package scope

import (
	"context"
	"fmt"

	"k8s.io/apimachinery/pkg/types"

	"terraform-provider-farrier/internal/base/change"
	"terraform-provider-farrier/internal/base/failure"
	"terraform-provider-farrier/internal/client/cluster"
)

// A resource that is sent to another cluster must leave nothing behind unseen. If it has a Footprint, which only a
// destroy may delete, Plan and Write ask for a replacement. A patch deletes nothing, so it moves in an update: Write
// sets it up on the new cluster, and Leave undoes it on the old one.

// Footprint is what a resource has made on its cluster.
type Footprint struct {
	// Name is for messages, such as "ConfigMap default/a".
	Name string
	// UID is the one in the state.
	UID types.UID
	// Find gives its uid on a cluster. The failure is Gone if a destroy would find nothing there.
	Find func(ctx context.Context, on *cluster.Cluster) (types.UID, error)
}

// IsElsewhere reports whether on has another id than the state's cluster. It may still be that cluster under another
// name: only the uid of an object tells.
func (s *Scope) IsElsewhere(on *cluster.Cluster) bool {
	return s.Prior != nil && s.Prior.ID != "" && s.Prior.ID != on.ID
}

// checkMove gives a *change.ReplacementError if an update on the cluster on would leave the footprint behind.
func (s *Scope) checkMove(ctx context.Context, on *cluster.Cluster, made *Footprint) error {
	if made == nil || !s.IsElsewhere(on) {
		return nil
	}
	here, err := made.Find(ctx, on)
	if failure.Unless(err, failure.Gone) != nil {
		return err
	}
	isSameCluster := here != "" && here == made.UID
	if isSameCluster || s.Run.Clusters.IsBeingDeleted(ctx, s.Prior.Name, s.Prior.ID) {
		return nil
	}
	if remains, err := s.remainsOnPrior(ctx, made, here); !remains {
		return err
	}
	reason := fmt.Sprintf("cluster %q is another one than %q, which has %s", s.Next.Name, s.Prior.Name, made.Name)
	return &change.ReplacementError{Reason: reason, Attributes: s.Arguments}
}

// remainsOnPrior reports whether the state's cluster may have something to destroy. here is its uid on the new cluster.
func (s *Scope) remainsOnPrior(ctx context.Context, made *Footprint, here types.UID) (bool, error) {
	var there types.UID
	old, err := s.priorCluster(ctx)
	if err == nil {
		err = s.do(ctx, old, func(ctx context.Context, old *cluster.Cluster) (err error) {
			there, err = made.Find(ctx, old)
			return err
		})
	}
	switch {
	case err == nil:
		// After a restore, both names of one cluster show the same new uid.
		return there != here, nil
	case failure.Is(err, failure.Gone):
		return false, nil
	case cluster.IsUndeclared(err):
		s.warnLeftBehind()
		return false, nil
	case failure.Dead(err) && s.priorPolicy() == cluster.Forget:
		s.warnForgotten(err)
		return false, nil
	case failure.Is(err, failure.Unknown), failure.Is(err, failure.Unreachable):
		return true, nil // The destroy of the replacement will tell.
	}
	return false, err
}

// Leave undoes a resource on the state's cluster, after Write has set it up on another. If it fails, keep the prior
// state, so that the next apply tries again.
func (s *Scope) Leave(ctx context.Context, undo Work) error {
	err := s.Delete(ctx, undo)
	if cluster.IsUndeclared(err) {
		s.warnLeftBehind()
		return nil
	}
	return err
}
