package patch

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"terraform-provider-farrier/internal/base/failure"
	"terraform-provider-farrier/internal/client/kube"
	"terraform-provider-farrier/internal/engine/admission"
	"terraform-provider-farrier/internal/engine/record"
	"terraform-provider-farrier/internal/engine/wait"
	"terraform-provider-farrier/internal/run"
)

// Enforcement is what a patch remembers of its admission policy.
type Enforcement struct {
	// On says that the patch has a policy, or may have one. It is all that a destroy needs.
	On bool `json:"on,omitempty"`
	// Digest is that of the spec which the policy enforces, once it is in force.
	Digest string          `json:"digest,omitempty"`
	Policy admission.State `json:"policy,omitzero"`
}

func (s Spec) policyDigest() string { return record.Fingerprint([]any{s.Target, s.specDigest()}) }

func (s State) installation(client *kube.Client) admission.Installation {
	return admission.Installation{Client: client, OwnerID: s.OwnerID, State: s.Enforcement.Policy}
}

// mayBeEnforced also asks the objects, since an apply that was killed has told only them.
func (s State) mayBeEnforced(objects []*unstructured.Unstructured) bool {
	return s.Enforcement.On || s.OwnerID != "" && slices.ContainsFunc(objects, s.isEnforcedOn)
}

func (s State) isEnforcedOn(object *unstructured.Unstructured) bool {
	return record.IsEnforcedOn(object, s.OwnerID)
}

// policyDrift names what has become of the policy. A kind that is not served needs none.
func (s State) policyDrift(ctx context.Context, client *kube.Client) ([]string, error) {
	drift, err := s.installation(client).Drift(ctx)
	if len(drift) > 0 && s.Enforcement.Policy.UID() == "" && !isServed(ctx, client, s.Target) {
		return nil, nil
	}
	return drift, err
}

// isServed is true in doubt, since the next request then meets the same trouble.
func isServed(ctx context.Context, client *kube.Client, t Target) bool {
	_, err := client.Resource(ctx, t.APIVersion, t.Kind)
	return !kube.IsNotServed(err)
}

// planPolicy reports whether Apply has to write or remove the policy, and fails if it could not.
func planPolicy(ctx context.Context, client *kube.Client, state State, spec Spec, unknown, hasTargets bool) (update bool, warnings []run.Warning, err error) {
	if !spec.Enforce {
		return state.Enforcement.On, nil, nil
	}
	if _, err := admission.RequireAPI(ctx, client); err != nil {
		return true, nil, err
	}
	if !unknown && state.Enforcement.Digest == spec.policyDigest() {
		drift, err := state.policyDrift(ctx, client)
		if len(drift) == 0 {
			return false, nil, err
		}
	}
	if unknown || !isServed(ctx, client, spec.Target) {
		return true, nil, nil
	}
	policy, err := spec.policy(ctx, client, cmp.Or(state.OwnerID, run.NewOwnerID()), hasTargets)
	if err == nil {
		err = policy.DryRun(ctx, client)
	}
	return true, spec.scaleWarnings(ctx, client), err
}

// enforce is Apply for an enforced patch. The objects go first, since their writes show that the server takes the patch.
// They are visited again once the policy is in force, for those that were made meanwhile.
func (e *Engine) enforce(ctx context.Context, client *kube.Client, state State, spec Spec) (ApplyResult, error) {
	first, err := e.prepareEnforcing(ctx, client, state, spec)
	if err != nil {
		return first, err
	}
	next := &first.State
	if !isServed(ctx, client, spec.Target) {
		// The patch skips its missing kind. A policy that it has may be one for another target.
		next.Enforcement = Enforcement{On: true, Digest: spec.policyDigest()}
		_, err := next.installation(client).Remove(ctx) // It warns only of a cluster that prepareEnforcing has refused.
		return first, err
	}
	policy, err := spec.policy(ctx, client, next.OwnerID, len(next.Patched) > 0)
	if err != nil {
		return first, err
	}
	if state.OwnerID == "" {
		warnings, err := resumeTwins(ctx, client, policy, spec)
		first.Warnings = append(first.Warnings, warnings...)
		if err != nil {
			return first, err
		}
	}
	installed, err := next.installation(client).Install(ctx, policy)
	next.Enforcement = Enforcement{On: true, Policy: installed}
	if err != nil {
		return first, err
	}
	next.Enforcement.Digest = spec.policyDigest()
	warnings, err := e.revertStrays(ctx, client, state, spec)
	first.Warnings = append(first.Warnings, warnings...)
	if err != nil {
		return first, err
	}
	second, err := e.applyToTargets(ctx, client, *next, spec)
	second.Warnings = append(first.Warnings, second.Warnings...)
	return second, err
}

// prepareEnforcing patches the objects that are there, without the wait. What cannot be enforced fails before that.
func (e *Engine) prepareEnforcing(ctx context.Context, client *kube.Client, state State, spec Spec) (ApplyResult, error) {
	_, err := admission.RequireAPI(ctx, client)
	if err == nil && isServed(ctx, client, spec.Target) {
		_, err = spec.policy(ctx, client, state.OwnerID, true)
	}
	if err != nil {
		return ApplyResult{State: state}, err
	}
	spec.Wait = wait.Spec{}
	return e.applyToTargets(ctx, client, state, spec)
}

// resumeTwins removes the policy that a killed create has left, if the user says that it is one, and otherwise warns of it.
func resumeTwins(ctx context.Context, client *kube.Client, policy *admission.Policy, spec Spec) (warnings []run.Warning, err error) {
	owners, err := policy.Twins(ctx, client)
	if err != nil {
		return nil, err
	}
	for _, owner := range owners {
		switch {
		case run.Resumes(owner):
			twin := admission.Installation{Client: client, OwnerID: owner}
			if _, err := twin.Remove(ctx); err != nil {
				return warnings, err
			}
		case run.ResumeAdvice(owner) != "":
			detail := fmt.Sprintf("In cluster %q, the policy %s enforces the same patch of %s for another resource. It stays until that one is destroyed.\n\n%s",
				client.Name(), admission.Name(owner), spec.Target, run.ShareAdvice(owner))
			warnings = append(warnings, run.Warning{Summary: "An identical patch is enforced already", Detail: detail})
		}
	}
	return warnings, nil
}

// admitted gives the objects that the state's policy applies to, or has patched. One that was born and deselected since the
// last refresh is in no state, so this looks at the whole kind.
func admitted(ctx context.Context, client *kube.Client, state State) ([]*unstructured.Unstructured, error) {
	t := state.Target
	objects, err := kube.AtServedVersion(t.APIVersion, func(apiVersion string) ([]*unstructured.Unstructured, error) {
		if t.Selector == "" {
			t.APIVersion = apiVersion
			return fresh(client).objects(ctx, t, state)
		}
		return client.List(ctx, kube.Query{APIVersion: apiVersion, Kind: t.Kind, Namespace: t.Namespace})
	})
	objects = slices.DeleteFunc(objects, func(object *unstructured.Unstructured) bool { return !state.isEnforcedOn(object) })
	return objects, failure.Unless(state.goneUnlessPatched(err), failure.Gone)
}

// revertStrays is revertDeselected for the objects that only the state's policy knew of.
func (e *Engine) revertStrays(ctx context.Context, client *kube.Client, state State, spec Spec) ([]run.Warning, error) {
	if !state.Enforcement.On {
		return nil, nil
	}
	// In this order, an object that is born between the two reads does not look like a stray.
	found, err := admitted(ctx, client, state)
	if err != nil {
		return nil, err
	}
	staying, err := fresh(client).objects(ctx, spec.Target, State{})
	if failure.Unless(err, failure.Gone) != nil {
		return nil, err
	}
	return e.removeFrom(ctx, client, state, except(found, staying), spec.removalAfter(state))
}

func except(objects, others []*unstructured.Unstructured) []*unstructured.Unstructured {
	uids := sets.New[types.UID]()
	for _, other := range others {
		uids.Insert(other.GetUID())
	}
	return slices.DeleteFunc(objects, func(object *unstructured.Unstructured) bool { return uids.Has(object.GetUID()) })
}

// stopEnforcing removes the policy of a patch that goes on without one.
func (e *Engine) stopEnforcing(ctx context.Context, client *kube.Client, state State, spec Spec) ([]run.Warning, error) {
	state.Enforcement.On = true
	warnings, err := state.installation(client).Remove(ctx)
	if err != nil {
		return nil, err
	}
	more, err := e.revertStrays(ctx, client, state, spec)
	return append(warnings, more...), err
}
