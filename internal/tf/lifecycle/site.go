package lifecycle

import (
	"context"
	"errors"
	"fmt"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform-provider-farrier/internal/base/failure"
	"terraform-provider-farrier/internal/client/cluster"
	"terraform-provider-farrier/internal/client/kube"
	"terraform-provider-farrier/internal/run"
)

// Work is what a resource does on its cluster.
type Work func(ctx context.Context, on *cluster.Cluster) error

// Site runs one lifecycle step of a resource on its cluster, and reports failures to Diagnostics.
type Site struct {
	Run         *run.Run
	Diagnostics *diag.Diagnostics
	// Prior is the state's place, and nil on create. Next is the place being refreshed, planned or applied, and nil on
	// destroy. Each step sets Next.Resolved. In Read both may point to the same Place.
	Prior, Next *Place
	// Update is how long Foresee may wait for the cluster on behalf of the update that follows it.
	Update Timeout

	resolved func(types.String)
}

// Refreshed is the result of Refresh.
type Refreshed int

const (
	// Kept means that nothing could be learnt, so the state stays. There may be an error.
	Kept Refreshed = iota
	// Seen means that the work succeeded.
	Seen
	// Gone means that the resource must be dropped from state: its cluster is gone, or the work's failure was Gone.
	Gone
)

// Refresh runs Read's work on the cluster that the resource is bound to.
func (s *Site) Refresh(ctx context.Context, read Work) Refreshed {
	s.Run.Reach(run.Refreshed)
	if s.Prior.Cluster.IsNull() {
		// A moved block has brought state from a provider that has no cluster argument. The next apply fills it in.
		return Kept
	}
	on, err := s.Run.Clusters.ByID(ctx, s.Prior.name(), s.Prior.binding())
	if err == nil {
		s.resolve(types.StringValue(string(on.ID)))
		err = s.run(ctx, on, read)
	}
	switch {
	case err == nil:
		return Seen
	case failure.Is(err, failure.Gone):
		return Gone
	case failure.Is(err, failure.Unknown):
	case undeclared(err):
		// Only the plan can tell a removed cluster from a renamed one, so the error is the plan's to give.
		s.warnOnce("undeclared "+s.Prior.name(), "Cluster not declared",
			fmt.Sprintf("Cluster %q is no longer in the provider block, so its resources were not refreshed.", s.Prior.name()))
	case failure.Down(err) && s.policy(s.Prior).Skips():
		s.warnSkipped(s.Prior, err)
	case kube.MaybeStored(err):
		s.warnNotServed(err)
	default:
		Report(s.Diagnostics, "Cannot refresh", err)
	}
	return Kept
}

// Outlook is the result of Foresee.
type Outlook struct {
	// Unsettled means that the resource may end up on another cluster. Plan an update, never a replacement, with all
	// that the cluster decides unknown. It is always set for a create.
	Unsettled bool
	// Seen means that the work ran and succeeded. If not, plan without the cluster, and plan no drift.
	Seen bool
}

// Foresee runs Plan's work on the cluster that the resource will be on, if that can be asked. Call it for a destroy
// too: it then only checks that the cluster is still declared. A work's Gone unsettles; its other failures are errors.
//
// The work must compare with the live cluster even if the configuration is unchanged: when Terraform plans again
// during an apply, that is the only sign of a rebuilt cluster.
func (s *Site) Foresee(ctx context.Context, look Work) Outlook {
	if s.Next == nil {
		if _, declared := s.Prior.binding().Declared(); declared {
			if _, err := s.Run.Clusters.ByID(ctx, s.Prior.name(), s.Prior.binding()); undeclared(err) {
				Report(s.Diagnostics, "Cluster not declared", err)
			}
		}
		return Outlook{}
	}
	outlook := s.foresee(ctx, look)
	if outlook.Unsettled {
		s.resolve(types.StringUnknown())
	} else {
		s.resolve(s.Prior.Resolved)
	}
	return outlook
}

func (s *Site) foresee(ctx context.Context, look Work) Outlook {
	if s.Next.Cluster.IsUnknown() {
		return Outlook{Unsettled: true}
	}
	was := s.was()
	ask := func(ctx context.Context) (*cluster.Cluster, error) {
		on, err := s.Run.Clusters.Resolve(ctx, s.Next.name(), was)
		if err == nil {
			err = s.run(ctx, on, look)
		}
		return on, err
	}
	on, err := ask(ctx)
	skips := was != "" && failure.Down(err) && s.policy(s.Prior).Skips()

	// Terraform plans an update again just before it applies it, without a refresh, and by then what was planned as
	// known must stay so. Only the cluster can tell whether it is the same or was rebuilt, so it gets the update's wait.
	needed := s.Prior != nil && !skips && s.Run.Phase() != run.Refreshed
	if needed && failure.Is(err, failure.Unreachable) {
		s.Update.Step = "update"
		ctx, cancel := s.Update.start(ctx, s.Run.Clusters.Policy(s.Next.name(), was))
		defer cancel()
		on, err = ask(ctx)
	}
	switch {
	case err == nil:
		return Outlook{Unsettled: on.ID != was, Seen: true}
	case skips:
		s.warnSkipped(s.Prior, err)
		return Outlook{}
	case kube.MaybeStored(err):
		s.warnNotServed(err)
		return Outlook{Unsettled: on.ID != was}
	case failure.Is(err, failure.Unreachable) && needed:
		Report(s.Diagnostics, "Cannot update", err)
	case failure.Of(err).ServerUp:
		// This very run may be installing the backend of that API.
		s.warnOnce("unavailable "+s.Next.name(), "API unavailable", sentence(err)+"\n\nWhat needs that API was planned without it.")
	case failure.Is(err, failure.Unreachable):
		// It may be booting. Apply waits for it, and fails if it stays away.
		s.warnOnce("unreachable "+s.Next.name(), "Cluster unreachable", sentence(err)+"\n\nIts resources were planned without it.")
	case undeclared(err):
		Report(s.Diagnostics, "Cluster not declared", err)
	case !failure.Is(err, failure.Unknown) && !failure.Is(err, failure.Gone):
		Report(s.Diagnostics, "Cannot plan", err)
	}
	return Outlook{Unsettled: true}
}

// Elsewhere reports whether on is reached otherwise than the cluster that the resource is bound to. It may still be
// the same cluster respelt: only the uid of an object tells.
func (s *Site) Elsewhere(on *cluster.Cluster) bool {
	return s.Prior != nil && s.Prior.binding() != "" && s.Prior.binding() != on.ID
}

// WarnOfMove says in the plan that apply will take what, such as "ConfigMap default/a", to another cluster.
func (s *Site) WarnOfMove(what string) {
	s.Diagnostics.AddWarning("Moving to another cluster",
		fmt.Sprintf("%s will be set up on cluster %q, and then removed from cluster %q.", what, s.Next.name(), s.Prior.name()))
}

// WarnOfLoss explains the error that the CLI is about to give if what, which a saved plan was to update, has been
// deleted since. Where that plan could not see the cluster, nothing is wrong, and the provider cannot tell which it is.
func (s *Site) WarnOfLoss(what string) {
	if s.Run.Phase() != run.Refreshed {
		s.warnOnce("lost "+s.Next.name(), "Object not found",
			fmt.Sprintf("Cluster %q no longer has %s, so it has to be created again. If the plan did not foresee that, "+
				"the CLI stops here and reports an inconsistent plan. Nothing was written then: plan again.", s.Next.name(), what))
	}
}

// Write runs Create's or Update's work within the timeout, and reports whether it succeeded.
func (s *Site) Write(ctx context.Context, timeout Timeout, write Work) bool {
	was := s.was()
	ctx, cancel := timeout.start(ctx, s.Run.Clusters.Policy(s.Next.name(), was))
	defer cancel()
	on, err := s.Run.Clusters.Resolve(ctx, s.Next.name(), was)
	if err == nil {
		s.resolve(types.StringValue(string(on.ID)))
		err = write(ctx, on)
	}
	if err != nil {
		Report(s.Diagnostics, "Cannot "+timeout.Step, err)
	}
	return err == nil
}

// Destroy runs Delete's work within the timeout, and reports whether the resource may leave the state.
// A cluster that is gone, or a work's Gone, counts as done.
func (s *Site) Destroy(ctx context.Context, timeout Timeout, destroy Work) bool {
	if s.Prior.Cluster.IsNull() {
		s.Diagnostics.AddError("Cannot destroy", "This resource was moved here and has not been applied yet, so its cluster is not in the state. Apply it first.")
		return false
	}
	return s.cleanUp(ctx, timeout, destroy, false)
}

// Leave runs the work that ends a move on the cluster that the resource was on, after Write has set it up on another.
// It does nothing if the binding is the same. If it reports false, keep the prior state, so that the next apply retries.
func (s *Site) Leave(ctx context.Context, timeout Timeout, leave Work) bool {
	if s.Prior == nil || s.Prior.binding() == "" || s.Prior.binding() == s.Next.binding() {
		return true
	}
	return s.cleanUp(ctx, timeout, leave, true)
}

func (s *Site) cleanUp(ctx context.Context, timeout Timeout, work Work, moved bool) bool {
	policy := s.policy(s.Prior)
	ctx, cancel := timeout.startCleanUp(ctx, policy)
	defer cancel()
	on, err := s.Run.Clusters.ByID(ctx, s.Prior.name(), s.Prior.binding())
	if err == nil {
		err = s.run(ctx, on, work)
	}
	// Running out of time says nothing of a cluster that answers, as in a slow drain. An interrupt never does.
	silent := func() bool {
		return errors.Is(ctx.Err(), context.DeadlineExceeded) && (on == nil || on.NeverAnswered(ctx))
	}
	switch {
	case err == nil, failure.Is(err, failure.Gone):
	case policy == cluster.Forget && (silent() || failure.Dead(err) && ctx.Err() == nil):
		s.warnForgotten(err)
	case moved && undeclared(err):
		s.warnLeftBehind()
	default:
		Report(s.Diagnostics, "Cannot "+timeout.Step, err)
		return false
	}
	return true
}

// run does the work, and asks Rancher about a cluster that does not answer, since its proxy's word does not count.
func (s *Site) run(ctx context.Context, on *cluster.Cluster, work Work) error {
	err := work(ctx, on)
	if failure.Is(err, failure.Unreachable) && s.Run.Clusters.IsDeleted(ctx, on) {
		return failure.New(failure.Gone, "cluster %q has been deleted in Rancher", on.Name())
	}
	return err
}

// was gives the binding that still holds: the prior one, unless the user has named another cluster.
func (s *Site) was() cluster.ID {
	if s.Prior == nil || !s.Prior.Cluster.Equal(s.Next.Cluster) {
		return ""
	}
	return s.Prior.binding()
}

func (s *Site) resolve(binding types.String) {
	if s.Next != nil {
		s.Next.Resolved = binding
	}
	if s.resolved != nil {
		s.resolved(binding)
	}
}

func (s *Site) policy(place *Place) cluster.Policy {
	return s.Run.Clusters.Policy(place.name(), place.binding())
}

func (s *Site) warnSkipped(place *Place, err error) {
	s.warnOnce("unreachable "+place.name(), "Cluster skipped",
		sentence(err)+"\n\nAs when_unreachable says, its resources keep their state and show no drift.")
}

// warnNotServed is no error, since that would stop the very apply that serves the kind again.
func (s *Site) warnNotServed(err error) {
	stored, _ := errors.AsType[*kube.MaybeStoredError](err)
	s.warnOnce("not served "+stored.Cluster+" "+stored.Error(), "Kind not served",
		sentence(err)+"\n\nThe resources of that kind keep their state and show no drift.")
}

func (s *Site) warnOnce(key, summary, detail string) {
	if s.Run.FirstTime(key) {
		s.Diagnostics.AddWarning(summary, detail)
	}
}

func undeclared(err error) bool {
	_, ok := errors.AsType[*cluster.UndeclaredError](err)
	return ok
}
