package apply

import (
	"context"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"

	"terraform-provider-farrier/internal/base/change"
	"terraform-provider-farrier/internal/base/failure"
	"terraform-provider-farrier/internal/base/field"
	"terraform-provider-farrier/internal/client/kube"
	"terraform-provider-farrier/internal/engine/immutable"
	"terraform-provider-farrier/internal/engine/openapi"
)

// This file is what a plan checks by itself where a dry run decides nothing.

// Cause is why no dry run has validated a change.
type Cause int

const (
	// NotAllowed means that the user may not write the object, which a dry run takes.
	NotAllowed Cause = iota
	NamespaceMissing
	CRDMissing
	// CRDChanges means that the run changes the kind's CRD, so the server's schema is not the one that will count.
	CRDChanges
	UnknownValues
	// Inconclusive means a failure that may be over by the time of the apply, such as a webhook's refusal.
	Inconclusive
)

// Unchecked says that the server has not validated a change.
type Unchecked struct {
	Cause Cause
	Ref   kube.Ref
	// Err is the dry run's failure, for Inconclusive.
	Err error
	// NoSchema says that the server's schema was needed, and could not be had.
	NoSchema bool
	// Unread says that it is not known whether the name of a new object is free.
	Unread bool
}

// UncheckedAfter explains a dry run of ref that ended in err.
func UncheckedAfter(ref kube.Ref, err error) *Unchecked {
	unchecked := &Unchecked{Ref: ref}
	switch {
	case kube.IsNotServed(err):
		unchecked.Cause = CRDMissing
	case kube.NamespaceMissing(err):
		unchecked.Cause = NamespaceMissing
	case failure.Is(err, failure.Forbidden) && hasMessage(err, "cannot patch resource", "cannot create resource"):
		unchecked.Cause = NotAllowed
	default:
		unchecked.Cause, unchecked.Err = Inconclusive, err
	}
	return unchecked
}

// uncheckedAfter also takes nil, for a dry run that passed with the values that are known.
func (w *write) uncheckedAfter(err error) *Unchecked {
	unchecked := UncheckedAfter(w.state.Ref, err)
	if unchecked.Cause == Inconclusive && w.spec.Partial {
		unchecked.Cause, unchecked.Err = UnknownValues, nil
	}
	return unchecked
}

// checkSchema checks body against the server's schema, and gives that. If there is none to be had, it notes so in
// unchecked, which may be nil, and gives a schema that knows nothing.
func (w *write) checkSchema(ctx context.Context, body *unstructured.Unstructured, unchecked *Unchecked) (*openapi.Schema, error) {
	known := &openapi.Schema{}
	resource, err := w.client.Resource(ctx, w.state.Ref.APIVersion, w.state.Ref.Kind)
	isDown := unchecked != nil && failure.Is(unchecked.Err, failure.Unreachable)
	if err == nil && !isDown {
		if published, err := openapi.Published(ctx, w.client, resource); err == nil {
			known = published
		}
	}
	if unchecked != nil {
		unchecked.NoSchema = !known.IsPublished()
	}
	if err := known.Check(nil, body.Object, "the configuration"); err != nil {
		return nil, fmt.Errorf("cluster %q: %s does not fit the server's schema of its kind: %w", w.client.Name(), w.spec.Ref(), err)
	}
	return known, nil
}

// planLocally judges an update by the schema and the immutable fields, after a dry run that ended in refusal.
func (w *write) planLocally(ctx context.Context, body, live *unstructured.Unstructured, refusal error) (PlanResult, error) {
	plan := PlanResult{Change: change.Update, Unchecked: w.uncheckedAfter(refusal)}
	if refusal == nil {
		return plan, nil
	}
	known, err := w.checkSchema(ctx, body, plan.Unchecked)
	// A caller that keeps no manifest goes by the same table itself, but cannot compare a Secret's write-only values.
	isCallersJob := w.spec.NoBaseline && !w.state.Ref.IsSecret()
	if err != nil || isCallersJob {
		return plan, err
	}
	changed := w.changedImmutables(immutable.WithSchema(groupKind(w.state.Ref), known), body, live)
	switch {
	case len(changed) == 0:
		return plan, nil
	case w.state.Adopted:
		return plan, w.adoptedImmutableError(changed)
	case HoldsData(w.state.Ref):
		err := fmt.Errorf("cluster %q: the server cannot change %s of %s", w.client.Name(), JoinPaths(changed), w.state.Ref)
		return plan, &BlockedError{Err: err, Ref: w.state.Ref, Immutable: true}
	case selectsOwnPods(body):
		plan.Change, plan.Immutable = change.Replace, changed
		return plan, nil
	case w.spec.Partial:
		return plan, nil
	}
	return plan, fmt.Errorf("cluster %q: spec.selector of %s does not match spec.template.metadata.labels; change them together", w.client.Name(), w.state.Ref)
}

// changedImmutables gives the places in which applying body to live changes the fields.
func (w *write) changedImmutables(fields []immutable.Field, body, live *unstructured.Unstructured) []field.Path {
	if len(fields) == 0 || body.GetAPIVersion() != live.GetAPIVersion() {
		return nil
	}
	return immutable.Changed(fields, immutable.Update{
		Live: live.Object, Result: w.simulate(body, live, nil).content,
		Wanted: body.Object, Previous: sanitize(w.prior.Applied, w.state.Ref), Partial: w.spec.Partial,
	})
}

func (w *write) adoptedImmutableError(changed []field.Path) error {
	remedy := "import the object to own it"
	if w.spec.TakeOver != nil {
		remedy = "delete the object first"
	}
	return fmt.Errorf("cluster %q: the server cannot change %s of %s, and an adopted object is never replaced; "+
		"configure the value that it has in the cluster, or %s", w.client.Name(), JoinPaths(changed), w.state.Ref, remedy)
}

// selectsOwnPods is false for a workload whose selector misses its own template. That is the usual slip in a change of
// selector, and the server would refuse the new object only once the old one is deleted.
func selectsOwnPods(body *unstructured.Unstructured) bool {
	if body.GroupVersionKind().Group != "apps" {
		return true
	}
	var given metav1.LabelSelector
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(mapAt(body.Object, "spec", "selector"), &given); err != nil {
		return false
	}
	selector, err := metav1.LabelSelectorAsSelector(&given)
	podLabels, _, _ := unstructured.NestedStringMap(body.Object, "spec", "template", "metadata", "labels")
	return err == nil && !selector.Empty() && selector.Matches(labels.Set(podLabels))
}

// refusedFields names the fields for which the server has refused an update. The table goes first, since for some kinds
// the server blames the whole spec.
func (w *write) refusedFields(body, live *unstructured.Unstructured, refusal error) []field.Path {
	paths := w.changedImmutables(immutable.Of(groupKind(w.state.Ref)), body, live)
	if len(paths) > 0 {
		return paths
	}
	for _, cause := range kube.Causes(refusal) {
		path, err := field.Parse(cause.Field)
		isListed := slices.ContainsFunc(paths, func(listed field.Path) bool { return slices.Equal(listed, path) })
		if err == nil && !isListed {
			paths = append(paths, path)
		}
	}
	return paths
}

// JoinPaths lists paths for a sentence.
func JoinPaths(paths []field.Path) string {
	texts := make([]string, len(paths))
	for i, path := range paths {
		texts[i] = path.String()
	}
	return strings.Join(texts, " and ")
}
