package lifecycle

import (
	"context"
	"errors"
	"fmt"

	"terraform-provider-farrier/internal/base/change"
	"terraform-provider-farrier/internal/base/failure"
	"terraform-provider-farrier/internal/client/cluster"
	"terraform-provider-farrier/internal/run/scope"
	"terraform-provider-farrier/internal/tf/server"
)

// Plan implements server.Resource.
func (r Resource[State, Spec, Plan]) Plan(ctx context.Context, call *server.Call) {
	if call.State == nil {
		step := newStep(call, r.options)
		for _, in := range step.Scopes {
			step.reportPlanFailure(in.PlanDelete(ctx))
		}
		return
	}
	if r.options.Propose != nil {
		r.options.Propose(call)
	}
	step := newStep(call, r.options)
	step.startWrite(call.Config)

	prior, ok := r.decodeState(step)
	if !ok {
		return
	}
	spec, err := r.adapter.DecodeSpec(step, call.Config)
	if err != nil || call.Diagnostics.HasError() {
		step.reportPlanFailure(err)
		return
	}

	plan, err := r.adapter.Plan(ctx, step, prior, spec)
	if err != nil {
		step.reportPlanFailure(err)
		return
	}
	action := step.facts(plan.Summary()).decide()

	if action == NoOp {
		call.State = call.Prior.Clone()
		return
	}
	step.encodeWrite(plan.Summary(), action)
	r.adapter.EncodePlan(step, prior, spec, plan, action)
}

func (s *Step) facts(plan scope.Plan) facts {
	return facts{exists: s.Prior != nil, edited: s.IsEdited(), drifted: len(Drift(s.Prior)) > 0, mayReplace: s.Scope.MayReplace(), plan: plan}
}

// encodeWrite plans the attributes that all types have in common.
func (s *Step) encodeWrite(plan scope.Plan, action Action) {
	for i, argument := range s.options.Clusters {
		s.State.SetStringOrUnknown(argument.Resolved, string(s.Scopes[i].Next.ID))
	}
	s.SetDrift(nil)
	if s.State.Has(OwnerID) && s.State.IsNull(OwnerID) {
		s.State.SetUnknown(OwnerID)
	}

	switch action {
	case Replace:
		for _, name := range plan.Replacement.Attributes {
			s.RequireReplace(name)
		}
	case Blocked:
		s.Diagnostics.AddWarning(change.CannotUpdate, s.blockedAdvice(plan.Replacement))
	}
}

func (s *Step) blockedAdvice(cause *change.ReplacementError) string {
	advice := fmt.Sprintf("This needs a replacement, because %s. This plan cannot show one: a value was unknown, or the resource "+
		"was not refreshed. So apply fails, unless you plan again or use -replace.", cause.Reason)
	if s.Scope.IsFromOtherProvider() {
		advice += " A resource that was just moved needs one apply without this change first."
	}
	return advice
}

func (s *Step) reportPlanFailure(err error) {
	several, _ := errors.AsType[scope.PlanErrors](err)
	switch {
	case several != nil:
		for _, each := range several {
			s.reportPlanFailure(each)
		}
	case cluster.IsUndeclared(err):
		Report(&s.Diagnostics, "Cluster not declared", err)
	case failure.Is(err, failure.Unreachable):
		// Only the plan that comes just before an update insists on its cluster.
		Report(&s.Diagnostics, "Cannot update", err)
	default:
		Report(&s.Diagnostics, "Cannot plan", err)
	}
}
