package lifecycle

import (
	"terraform-provider-farrier/internal/base/change"
	"terraform-provider-farrier/internal/run/scope"
)

// Action is the outcome of a plan.
type Action int

const (
	// NoOp keeps the prior state as it is.
	NoOp Action = iota
	// Create makes a new resource.
	Create
	// Update writes in place, and deletes nothing.
	Update
	// Replace destroys the resource, and creates it again.
	Replace
	// Blocked is a Replace that this plan cannot show. It is planned as an update, with a warning that apply will fail.
	Blocked
)

// facts are all that decides an Action.
type facts struct {
	// exists says that there is a prior state.
	exists bool
	// edited says that the arguments differ from the state's.
	edited bool
	// drifted says that the state lists drift.
	drifted    bool
	mayReplace bool
	plan       scope.Plan
}

func (f facts) decide() Action {
	switch {
	case !f.exists:
		return Create
	case f.plan.Change == change.Replace && f.mayReplace:
		return Replace
	case f.plan.Change == change.Replace:
		return Blocked
	case f.edited, f.plan.Change != change.None, f.plan.Cluster.MayBeAnother():
		return Update
	case f.drifted && f.plan.Cluster.Answered():
		return Update
	}
	return NoOp
}
