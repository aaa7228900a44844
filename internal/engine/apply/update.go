package apply

import (
	"cmp"
	"context"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"terraform-provider-farrier/internal/base/failure"
	"terraform-provider-farrier/internal/client/kube"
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
	err = edit(ctx, client, ref, func() error {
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
		return w.leave(ctx, live)
	}
	written, err := w.over(ctx, live)
	if apierrors.IsInvalid(err) && isFinal(err) && !w.state.Adopted && w.isValid(ctx) {
		return Result{}, &BlockedError{Err: err, Ref: w.state.Ref, Immutable: w.isImmutable(ctx, live)}
	} else if err != nil {
		return Result{}, err
	}
	return w.result(written), nil
}
