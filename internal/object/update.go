package object

import (
	"context"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"terraform-provider-farrier/internal/failure"
	"terraform-provider-farrier/internal/kube"
)

// Update makes the state's object what the spec says. If this cluster does not have that object, it creates one, which
// shows in the result's uid. If the spec names another object, it creates that and then deletes the old one.
// After an error the old state still holds, and a later Update finishes the work.
func (e *Engine) Update(ctx context.Context, client *kube.Client, state State, spec Spec) (Result, error) {
	if !state.Names(spec) {
		result, err := e.Create(ctx, client, spec)
		if err == nil {
			err = e.Delete(ctx, client, state)
		}
		return result, err
	}
	ref, err := locate(ctx, client, spec)
	if err != nil {
		return Result{}, err
	}
	ref.Name, state.Ref.APIVersion = state.Ref.Name, ref.APIVersion

	var result Result
	err = persist(ctx, func() error {
		live, err := state.find(ctx, client, client.Get)
		if err != nil {
			return err
		}
		w := newWrite(client, ref, state.verified(live), spec)
		written, err := w.over(ctx, live)
		if apierrors.IsInvalid(err) && isFinal(err) && !w.state.Adopted && w.isValid(ctx) {
			return &BlockedError{Err: err, Ref: ref, Immutable: w.isImmutable(ctx, live)}
		} else if err != nil {
			return err
		}
		result = w.result(written)
		return nil
	})
	if failure.Is(err, failure.Gone) {
		return e.Create(ctx, client, spec)
	}
	return result, err
}
