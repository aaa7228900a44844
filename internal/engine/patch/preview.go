package patch

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"terraform-provider-farrier/internal/base/failure"
	"terraform-provider-farrier/internal/client/kube"
	"terraform-provider-farrier/internal/engine/record"
)

// Verdict is what a plan should say.
type Verdict struct {
	// Update says that Apply has something to do.
	Update bool
	// Familiar says that an object of the state was found, which proves that the cluster is the same.
	Familiar bool
	Warnings []Warning
}

// Preview compares the cluster with spec, and tries any change as a dry run. It fails for a patch that is wrong in
// itself, and only warns of what another resource in the same run may yet put right. state is zero for a new patch.
// With sketchy, the write-only patch is not known yet: it must not be nil, and nothing is tried.
func (e *Engine) Preview(ctx context.Context, client *kube.Client, state State, spec Spec, sketchy bool) (Verdict, error) {
	verdict := Verdict{Update: state.ID == "" || state.Target != spec.Target}
	objects, err := observing(client).objects(ctx, spec.Target, state)
	if len(objects) == 0 && err == nil {
		// A selector finds nothing of a kind that is not served, either.
		if _, missing := client.Resource(ctx, spec.APIVersion, spec.Kind); spec.misnamed(missing) {
			err = missing
		}
	}
	switch withdrawn := servedAs(err) != "" && state.Target.ref() == spec.ref(); {
	case withdrawn || spec.misnamed(err):
		return verdict, failure.New(failure.Refused, "%w", err)
	case failure.Is(err, failure.Gone) || kube.IsNotServed(err):
		verdict.Update = verdict.Update || spec.WhenMissing != Skip
		return verdict, nil
	case err != nil:
		return verdict, err
	}
	verdict.Familiar = slices.ContainsFunc(objects, func(object *unstructured.Unstructured) bool {
		return state.Members[memberName(object)] == string(object.GetUID())
	})
	verdict.Update = verdict.Update || len(objects) != len(state.Members)

	var mu sync.Mutex
	err = each(objects, func(_ int, object *unstructured.Unstructured) error {
		j := &job{engine: e, client: client, spec: spec, holder: spec.holder(state.ID)}
		update, warnings, err := j.preview(ctx, state, object, sketchy)
		mu.Lock()
		defer mu.Unlock()
		verdict.Update, verdict.Warnings = verdict.Update || update, append(verdict.Warnings, warnings...)
		return err
	})
	sortWarnings(verdict.Warnings)
	return verdict, err
}

func (j *job) preview(ctx context.Context, state State, object *unstructured.Unstructured, sketchy bool) (update bool, warnings []Warning, err error) {
	if j.ledger, err = observe(ctx, j.client, state, j.spec, object); err != nil {
		return false, nil, err
	}
	intent, _, _ := strings.Cut(j.holder.Intent, ".")
	if h := standing(j.ledger, state, intent); h != nil && state.ID != "" && len(j.ledger.Drifted(h.ID)) == 0 && !j.ledger.Stale(j.holder) {
		return false, nil, nil
	}
	if sketchy {
		return true, nil, nil
	}
	// Only a record in the annotation is guarded by the resourceVersion of what it was made from.
	if j.spec.Selector == "" && !j.spec.needsCompanion() {
		j.engine.previewed.Store(objectKey{j.client, j.spec.ref()}, object)
	}
	if j.spec.needsCompanion() {
		if err := j.ledger.Widen(ctx, record.CompanionIfAllowed); err != nil {
			return false, nil, err
		}
	}
	j.recover(state)

	err = j.prepare(ctx)
	switch {
	case mayPass(err):
		return true, []Warning{{"The patch does not fit yet", "Unless the object changes first, apply will fail: " + err.Error() + "."}}, nil
	case failure.Is(err, failure.Refused) && !apierrors.IsConflict(err) && !failure.Of(err).Transient:
		return true, nil, err
	case j.result == nil:
		return true, nil, nil
	}
	untried := j.idleNulls()
	if err != nil {
		untried = j.wants
	}
	if err := j.checkFields(ctx, untried); err != nil {
		return true, nil, err
	}
	warnings = j.dropped()
	if err := j.edit.Check(j.result); err != nil {
		warnings = append(warnings, Warning{"Two patches disagree", err.Error() + ".\n\nApply will fail, unless it also destroys or replaces the other patch, or changes it to agree."})
	}
	return true, warnings, nil
}

// mayPass reports whether a refusal is for want of something that could be there by the time of the write.
func mayPass(err error) bool {
	if _, mismatched := errors.AsType[mismatch](err); mismatched {
		return true
	}
	causes := kube.Causes(err)
	return len(causes) > 0 && !slices.ContainsFunc(causes, func(cause metav1.StatusCause) bool {
		return cause.Type != metav1.CauseTypeFieldValueNotFound && cause.Type != metav1.CauseTypeFieldValueRequired
	})
}
