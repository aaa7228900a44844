package object

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"terraform-provider-farrier/internal/failure"
	"terraform-provider-farrier/internal/kube"
	"terraform-provider-farrier/internal/run"
)

// Update makes the state's object what the spec says. If this cluster does not have that object, it creates one, which
// shows in the result's uid. It never deletes one. After an error the old state still holds, and a later Update
// finishes the work.
func (e *Engine) Update(ctx context.Context, client *kube.Client, state State, spec Spec) (Result, error) {
	if !state.Names(spec) {
		return Result{}, fmt.Errorf("cluster %q: the configuration now names %s in place of %s. %s",
			client.Name(), spec.Ref(), state.Ref, NeedsReplacement)
	}
	ref, err := locate(ctx, client, spec)
	if err != nil {
		return Result{}, err
	}
	ref.Name, state.Ref.APIVersion = state.Ref.Name, ref.APIVersion
	spec.Owner = cmp.Or(state.Owner, run.NewOwnerID())
	var result Result
	err = persistLocked(ctx, client, ref, func() error {
		live, err := state.find(ctx, client, client.Get)
		if err == nil {
			result, err = newWrite(client, ref, state.verified(live), spec).update(ctx, live)
		}
		return err
	})
	if failure.Is(err, failure.Gone) {
		return e.Create(ctx, client, spec)
	}
	return result, err
}

// NeedsReplacement ends the error of an update that turns out to be a replacement.
const NeedsReplacement = "That takes a replacement, which the plan could not show, so nothing was written. " +
	"Plan again, without -refresh=false. If the value is never known at plan, use -replace."

func (w *write) update(ctx context.Context, live *unstructured.Unstructured) (Result, error) {
	if w.changesNothing(ctx, live) {
		w.state.Inherited, w.state.Predecessors, w.state.Manager = true, w.prior.Predecessors, w.prior.Manager
		return w.result(live), nil
	}
	written, err := w.over(ctx, live)
	if apierrors.IsInvalid(err) && isFinal(err) && !w.state.Adopted && w.isValid(ctx) {
		return Result{}, &BlockedError{Err: err, Ref: w.state.Ref, Immutable: w.isImmutable(ctx, live)}
	} else if err != nil {
		return Result{}, err
	}
	return w.result(written), nil
}

// changesNothing reports whether an inherited object is as the spec wants it. Its mark and its field ownership can
// then wait for the first real change, since even they would give it a new resourceVersion.
func (w *write) changesNothing(ctx context.Context, live *unstructured.Unstructured) bool {
	if !w.prior.Inherited || w.state.hasRecord() || w.prior.hasRecord() {
		return false
	}
	body := sendable(w.spec.Object, w.state.Ref)
	if !isPartOf(sendable(w.prior.Applied, w.prior.Ref), body) {
		return false // A field is changed or removed.
	}
	w.prior.keepComputed(body, w.spec, live)
	// Only the server can tell its spelling of a value from another value.
	result, err := w.client.Apply(ctx, w.named(body), w.options(true, true))
	if err != nil {
		return false // The write itself reports what is wrong.
	}
	// The object may have moved on since it was read, but only the applied fields could differ by our doing.
	at := place{layout: layoutOf(result)}
	return equal(project(body, result.Object, at), project(body, live.Object, at))
}

// isPartOf reports whether whole has every field of part, with the same value.
func isPartOf(part, whole any) bool {
	switch part := part.(type) {
	case map[string]any:
		fields, _ := whole.(map[string]any)
		for name, value := range part {
			if !isPartOf(value, fields[name]) {
				return false
			}
		}
		return true
	case []any:
		entries, _ := whole.([]any)
		return slices.EqualFunc(part, entries, isPartOf)
	}
	return equal(part, whole)
}
