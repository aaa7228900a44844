package patch

import (
	"context"
	"sync"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"terraform-provider-farrier/internal/base/failure"
	"terraform-provider-farrier/internal/base/retry"
	"terraform-provider-farrier/internal/client/kube"
	"terraform-provider-farrier/internal/engine/record"
	"terraform-provider-farrier/internal/run"
)

// mostCopies bounds State.Copies for a selector with many objects.
const mostCopies = 50

// ApplyResult is the outcome of Apply. It is worth keeping even with an error: State names all that may have been patched.
type ApplyResult struct {
	State    State
	Warnings []run.Warning
}

// Apply makes the patch true of every target, gives back what it no longer wants or selects, and then waits as the
// spec says. state is zero for a new patch.
func (e *Engine) Apply(ctx context.Context, client *kube.Client, state State, spec Spec) (ApplyResult, error) {
	if err := spec.Validate(); err != nil {
		return ApplyResult{State: state}, err
	}
	if spec.Enforce {
		return e.enforce(ctx, client, state, spec)
	}
	return e.applyToTargets(ctx, client, state, spec)
}

func (e *Engine) applyToTargets(ctx context.Context, client *kube.Client, state State, spec Spec) (ApplyResult, error) {
	result, err := e.apply(ctx, client, state, spec)
	if failure.Is(err, failure.Gone) {
		// The target went between finding it and writing to it.
		return e.apply(ctx, client, state, spec)
	}
	return result, err
}

func (e *Engine) apply(ctx context.Context, client *kube.Client, state State, spec Spec) (ApplyResult, error) {
	result := ApplyResult{State: state}
	objects, fromPlan, err := e.await(ctx, client, spec)
	if err == nil && !spec.Enforce && state.mayBeEnforced(objects) {
		result.Warnings, err = e.stopEnforcing(ctx, client, state, spec)
		if err == nil {
			// The policy may have patched more objects until it went.
			objects, fromPlan, err = e.await(ctx, client, spec)
		}
	}
	if err != nil {
		return result, err
	}
	warnings, err := e.revertDeselected(ctx, client, state, spec, objects)
	result.Warnings = append(result.Warnings, warnings...)
	if err != nil {
		return result, err
	}
	result.State = state.successor(spec)
	return e.patchAll(ctx, &job{engine: e, client: client, state: state, spec: spec}, objects, fromPlan, result)
}

// successor gives the state that an apply of spec starts from, before it has patched anything.
func (s State) successor(spec Spec) State {
	next := State{OwnerID: s.OwnerID, Target: spec.Target, Patched: map[string]string{}, Copies: map[string]string{}}
	if next.OwnerID == "" {
		next.OwnerID = run.NewOwnerID()
	}
	if spec.WriteOnly != nil {
		next.Revision = s.Revision
	}
	if spec.Enforce {
		next.Enforcement = s.Enforcement
	}
	return next
}

// patchAll does a job like the model for each object, adds them to the result, and waits.
func (e *Engine) patchAll(ctx context.Context, model *job, objects []*unstructured.Unstructured, fromPlan bool, result ApplyResult) (ApplyResult, error) {
	client, state, spec, next := model.client, model.state, model.spec, &result.State
	var mu sync.Mutex
	var patched []*unstructured.Unstructured
	sensitive := spec.needsCompanion()
	err := each(objects, func(_ int, object *unstructured.Unstructured) error {
		j := &job{engine: e, client: client, state: state, spec: spec, owner: spec.owner(next.OwnerID)}
		err := j.write(ctx, object, fromPlan)
		if failure.Is(err, failure.Gone) && (spec.Selector != "" || spec.WhenMissing == Skip) {
			return nil
		}
		mu.Lock()
		defer mu.Unlock()
		result.Warnings = append(result.Warnings, j.warnings...)
		if err == nil {
			patched = append(patched, j.ledger.Live())
			sensitive = sensitive || j.ledger.HasWriteOnly()
			j.register(next)
		} else if failure.IsInconclusive(ctx, err) || j.mayHold(object) {
			uid := string(object.GetUID())
			next.Patched[objectName(object)], next.Copies[uid] = uid, state.Copies[uid]
		}
		return err
	})
	sortWarnings(result.Warnings)
	if err != nil || spec.Wait.IsZero() {
		return result, err
	}
	spec.Wait.Sensitive = sensitive
	return result, each(patched, func(_ int, object *unstructured.Unstructured) error {
		_, err := spec.Wait.Await(ctx, client, kube.RefOf(object), object)
		return err
	})
}

// register adds the job's object, which is patched now, to the state.
func (j *job) register(state *State) {
	live := j.ledger.Live()
	state.Patched[objectName(live)] = string(live.GetUID())
	if !j.owner.KeepWriteOnly || j.spec.Selector == "" {
		state.Revision = j.ledger.Entry(state.OwnerID).Revision
	}
	kept := j.ledger.CopyForState(state.OwnerID)
	if kept != "" && len(state.Copies) < mostCopies && !j.spec.ref().IsSecret() {
		state.Copies[string(live.GetUID())] = kept
	}
}

// mayHold reports whether an object that refused the job has something of ours from before, or from an earlier step.
func (j *job) mayHold(object *unstructured.Unstructured) bool {
	return j.state.hasPatched(object) || j.ledger != nil && j.ledger.Stored(j.owner.ID)
}

// await finds the targets, waiting for them as the spec says. fromPlan says that it gives the plan's copy without a read.
func (e *Engine) await(ctx context.Context, client *kube.Client, spec Spec) (objects []*unstructured.Unstructured, fromPlan bool, err error) {
	if planned, ok := e.planned.LoadAndDelete(objectKey{client.Key(), spec.ref()}); ok {
		object, _ := planned.(*unstructured.Unstructured)
		return []*unstructured.Unstructured{object}, true, nil
	}
	objects, err = fresh(client).objects(ctx, spec.Target, State{})
	failed := failure.Unless(err, failure.Gone) != nil && !kube.IsNotServed(err)
	if len(objects) > 0 || failed {
		return objects, false, err
	}
	if spec.WhenMissing == Skip && (err == nil || failure.Is(err, failure.Gone)) {
		return nil, false, nil
	}
	if _, err := client.Resource(ctx, spec.APIVersion, spec.Kind); spec.isUnknownBuiltIn(err) {
		return nil, false, failure.New(failure.Refused, "%w", err)
	}
	if _, err := client.AwaitResource(ctx, spec.APIVersion, spec.Kind); err != nil {
		return nil, false, err
	}

	if spec.Selector == "" {
		var object *unstructured.Unstructured
		object, err = client.Await(ctx, spec.ref(), func(object *unstructured.Unstructured) (bool, error) { return object != nil, nil })
		objects = []*unstructured.Unstructured{object}
	} else {
		err = retry.Until(ctx, func() (bool, error) {
			objects, err = fresh(client).objects(ctx, spec.Target, State{})
			return len(objects) > 0 || spec.WhenMissing != Wait, err
		})
	}
	if err != nil && ctx.Err() != nil {
		err = failure.New(failure.Refused, "cluster %q: %s was not found, and a patch never creates its target; check the name, "+
			`allow more time in timeouts, or set when_missing = "skip" (gave up: %w)`, client.Name(), spec.Target, context.Cause(ctx))
	}
	return objects, false, err
}

// revertDeselected reverts the patch on the objects that are no longer its targets. An entry cannot follow a change in
// the way that it is written or stored, so after one the patch is reverted on all.
func (e *Engine) revertDeselected(ctx context.Context, client *kube.Client, state State, spec Spec, staying []*unstructured.Unstructured) ([]run.Warning, error) {
	if state.Target.isStoredOtherwise(spec.Target) {
		staying = nil
	}
	deselected, err := fresh(client).deselected(ctx, state, staying)
	if err != nil {
		return nil, err
	}
	return e.removeFrom(ctx, client, state, deselected, spec.removalAfter(state))
}

func (t Target) isStoredOtherwise(other Target) bool {
	return t.Subresource != other.Subresource || t.CompanionNamespace != other.CompanionNamespace
}

// removalAfter says how the patch comes off an object that was the state's target, and is not the spec's.
func (s Spec) removalAfter(state State) removal {
	if s.Keep && state.Target.ref() != s.ref() && !state.Target.isStoredOtherwise(s.Target) {
		return (*record.Ledger).Forget
	}
	return (*record.Ledger).Revert
}
