package patch

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"terraform-provider-farrier/internal/base/failure"
	"terraform-provider-farrier/internal/client/kube"
	"terraform-provider-farrier/internal/engine/apply"
	"terraform-provider-farrier/internal/engine/record"
	"terraform-provider-farrier/internal/run"
)

type PlanResult struct {
	// Update says that Apply has something to do.
	Update bool
	// SameCluster says that an object of the state was found, which proves that the cluster is the same.
	SameCluster bool
	// Targets tells a reviewer what the arguments do not: which objects a selector gains or loses, or that there are none.
	Targets  *run.Warning
	Warnings []run.Warning
	// Unchecked is nil unless the server should have validated a change, and has not.
	Unchecked *apply.Unchecked

	hasTargets bool
}

// Plan compares the cluster with spec, and tries any change as a dry run. It fails for a patch that is wrong in
// itself, and only warns of what another resource in the same run may yet put right. state is zero for a new patch.
// With unknown, the spec has stand-ins for some of its content, and nothing is tried. One for WriteOnly must not be nil.
func (e *Engine) Plan(ctx context.Context, client *kube.Client, state State, spec Spec, unknown bool) (PlanResult, error) {
	if err := spec.validateEnforced(); err != nil {
		return PlanResult{}, err
	}
	plan, err := e.planTargets(ctx, client, state, spec, unknown)
	if err != nil {
		return plan, err
	}
	update, warnings, err := planPolicy(ctx, client, state, spec, unknown, plan.hasTargets)
	if err != nil {
		return PlanResult{}, err
	}
	plan.Update, plan.Warnings = plan.Update || update, append(plan.Warnings, warnings...)
	return plan, nil
}

func (e *Engine) planTargets(ctx context.Context, client *kube.Client, state State, spec Spec, unknown bool) (PlanResult, error) {
	plan := PlanResult{Update: state.OwnerID == "" || state.Target != spec.Target}
	ofThisKind := state
	if state.Target.Kind != spec.Kind {
		ofThisKind = State{}
	}
	objects, err := cached(client).objects(ctx, spec.Target, ofThisKind)
	if len(objects) == 0 && err == nil {
		// A selector finds nothing of a kind that is not served, either.
		if _, missing := client.Resource(ctx, spec.APIVersion, spec.Kind); kube.IsNotServed(missing) {
			err = missing
		}
	}
	versionWithdrawn := kube.ServedAs(err) != "" && state.Target.ref() == spec.ref()
	mayNotBeBuiltYet := state.OwnerID == "" && kube.MayBeAbsent(err)
	switch {
	case versionWithdrawn || spec.isUnknownBuiltIn(err):
		return plan, failure.New(failure.Refused, "%w", err)
	case failure.Is(err, failure.Gone) || kube.IsNotServed(err) || mayNotBeBuiltYet:
		isAwaited := spec.WhenMissing != Skip && spec.Selector == ""
		isStillListed := spec.Selector != "" && len(state.Patched) > 0
		plan.Update = plan.Update || isAwaited || isStillListed
		plan.Targets = describeMissing(client, spec, err)
		plan.Warnings = companionWarnings(ctx, client, spec)
		if !plan.Update {
			return plan, nil
		}
		return plan, checkWithoutTarget(ctx, client, spec)
	case err != nil:
		return plan, err
	}
	plan.SameCluster, plan.hasTargets = slices.ContainsFunc(objects, state.hasPatched), len(objects) > 0
	plan.Update = plan.Update || len(objects) != len(state.Patched)
	plan.Targets = describeTargets(client, state, spec, objects)
	if plan.Targets == nil && len(objects) == 0 {
		plan.Targets = describeMissing(client, spec, nil)
	}
	if len(objects) == 0 && plan.Update {
		return plan, checkWithoutTarget(ctx, client, spec)
	}

	var mu sync.Mutex
	err = each(objects, func(_ int, object *unstructured.Unstructured) (err error) {
		j := &job{engine: e, client: client, state: state, spec: spec, owner: spec.owner(state.OwnerID)}
		var update bool
		var warnings []run.Warning
		if state.OwnerID == "" {
			warnings, err = j.planNew(ctx, object, unknown)
		} else {
			update, warnings, err = j.plan(ctx, object, unknown)
		}
		mu.Lock()
		defer mu.Unlock()
		plan.Update, plan.Warnings = plan.Update || update, append(plan.Warnings, warnings...)
		plan.Unchecked = cmp.Or(plan.Unchecked, j.unchecked)
		return err
	})
	sortWarnings(plan.Warnings)
	return plan, err
}

func (j *job) plan(ctx context.Context, object *unstructured.Unstructured, unknown bool) (update bool, warnings []run.Warning, err error) {
	j.ledger, err = openCached(ctx, j.client, j.state, j.spec, object)
	if err != nil {
		return false, nil, err
	}
	onRecord := j.state.OwnerID != "" && j.spec.isCurrent(j.ledger.Entry(j.state.OwnerID))
	if onRecord && len(j.ledger.Drifted(j.state.OwnerID)) == 0 && !j.ledger.IsWriteOnlyStale(j.owner) {
		return false, nil, nil
	}
	if unknown {
		j.unchecked = &apply.Unchecked{Cause: apply.UnknownValues, Ref: kube.RefOf(object)}
		return true, nil, nil
	}
	// Apply may start from this copy if its resourceVersion guards the whole record, which it does not for a companion.
	if j.spec.Selector == "" && !j.spec.needsCompanion() {
		j.engine.planned.Store(objectKey{j.client.Key(), j.spec.ref()}, object)
	}
	if j.spec.needsCompanion() {
		if err := j.ledger.ReadCompanion(ctx, record.CompanionIfAllowed); err != nil {
			return false, nil, err
		}
	}
	j.recoverEntry()

	err = j.prepare(ctx)
	switch {
	case mayFitLater(err):
		return true, []run.Warning{notFitting(err)}, nil
	case failure.Is(err, failure.Refused) && !apierrors.IsConflict(err) && !failure.Of(err).Transient:
		return true, nil, err
	case err != nil:
		err = j.planLocally(ctx, err)
	default:
		err = j.checkFields(ctx, j.nullsOfAbsentFields())
	}
	if err != nil || j.result == nil {
		return true, nil, err
	}
	warnings = j.droppedEntryWarnings()
	if err := j.edit.Check(j.result); err != nil {
		warnings = append(warnings, run.Warning{Summary: "Two patches disagree", Detail: err.Error() + ".\n\nApply will fail, unless it also destroys or replaces the other patch, or changes it to agree."})
	}
	return true, warnings, nil
}

func notFitting(err error) run.Warning {
	return run.Warning{Summary: "The patch does not fit yet", Detail: "Unless the object changes first, apply will fail: " + err.Error() + "."}
}

// mayFitLater reports whether a refusal is about something missing that could be there by the time of the write.
func mayFitLater(err error) bool {
	if _, ok := errors.AsType[mismatch](err); ok {
		return true
	}
	causes := kube.Causes(err)
	return len(causes) > 0 && !slices.ContainsFunc(causes, func(cause metav1.StatusCause) bool {
		return cause.Type != metav1.CauseTypeFieldValueNotFound && cause.Type != metav1.CauseTypeFieldValueRequired
	})
}
