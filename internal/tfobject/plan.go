package tfobject

import (
	"context"
	"errors"
	"fmt"

	"terraform-provider-farrier/internal/base/failure"
	"terraform-provider-farrier/internal/client/cluster"
	"terraform-provider-farrier/internal/engine/apply"
	"terraform-provider-farrier/internal/tf/lifecycle"
	"terraform-provider-farrier/internal/tf/server"
)

// CannotUpdate is the summary of a warning that apply will fail.
const CannotUpdate = "Cannot update in place"

// Plan implements server.Resource.
func (l Lifecycle) Plan(ctx context.Context, call *server.Call) {
	if call.State == nil {
		lifecycle.For(call).Foresee(ctx, nil)
		return
	}
	step, ok := l.resume(call)
	if !ok {
		return
	}
	step.form.Plan(ctx)
	if call.State.IsNull(lifecycle.OwnerID) && !call.State.Same(call.Prior) {
		call.State.SetUnknown(lifecycle.OwnerID)
	}
}

// Foresee is Site.Foresee for a look that reports whether the stored object is missing from the cluster.
func (s *Step) Foresee(ctx context.Context, look func(context.Context, *cluster.Cluster) (missing bool, err error)) lifecycle.Outlook {
	return s.Site.Foresee(ctx, func(ctx context.Context, on *cluster.Cluster) error {
		strands, err := s.strands(ctx, on)
		if err != nil {
			return err
		}
		if strands {
			s.planMove(on)
		}
		missing, err := look(ctx, on)
		if missing && !s.Site.Elsewhere(on) {
			s.warnOfMissing(on)
		}
		// Terraform plans the update even under -replace, so an error would block the remedy too.
		if blocked, ok := errors.AsType[*apply.BlockedError](err); ok {
			s.Diagnostics.AddWarning(CannotUpdate, blocked.Error()+" As it is, apply fails.")
			return nil
		}
		return err
	})
}

func (s *Step) strands(ctx context.Context, on *cluster.Cluster) (bool, error) {
	return Strands(ctx, s.Site, s.Engine, s.Stored, on)
}

// Strands reports whether the stored object is on another cluster than on, and not just on the same one respelt.
func Strands(ctx context.Context, site *lifecycle.Site, engine *apply.Engine, stored *apply.State, on *cluster.Cluster) (bool, error) {
	if stored == nil || !site.Elsewhere(on) {
		return false, nil
	}
	here, err := engine.Read(ctx, on.Client, *stored)
	if failure.Unless(err, failure.Gone) != nil || here.State.UID == stored.UID {
		return false, err
	}
	return site.Strands(ctx, on, func(ctx context.Context, old *cluster.Cluster) error {
		there, err := engine.Read(ctx, old.Client, *stored)
		if err == nil && there.State.UID == here.State.UID {
			return failure.New(failure.Gone, "both clusters show the same restored object")
		}
		return err
	})
}

func (s *Step) planMove(on *cluster.Cluster) {
	if s.Site.MayReplace() {
		s.RequireReplace(lifecycle.Name)
		return
	}
	s.Diagnostics.AddWarning(CannotUpdate, fmt.Sprintf("Taking %s to cluster %q needs a replacement, and this plan cannot show one: "+
		"the cluster was unknown, or the object was not refreshed. So apply fails, unless you plan again or use -replace.", s.Stored.Ref, on.Name()))
}

func (s *Step) warnOfMissing(on *cluster.Cluster) {
	switch ref := s.Stored.Ref; {
	case s.Moved():
		s.Diagnostics.AddWarning("Moved object not found",
			fmt.Sprintf("Cluster %q does not have the %s of the moved state, so apply will create one there. "+
				"If the object is on another cluster, correct the cluster argument first.", on.Name(), ref))
	default:
		s.Site.WarnOfLoss(ref.String())
	}
}

// Moved reports whether a moved block has brought the prior state from a provider that has no cluster argument.
func (s *Step) Moved() bool { return s.Prior != nil && s.Prior.IsNull(lifecycle.Name) }
