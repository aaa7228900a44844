package apply

import (
	"context"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// The server's message does not tell an immutable change from a typo: some immutable fields are refused without that
// word, and some typos with it. So dry runs decide.

// isImmutable tells why the update to a valid manifest was refused. If the manifest is accepted in place of the whole
// object, no field is immutable, and it only clashes with what others have set.
func (w *write) isImmutable(ctx context.Context, live *unstructured.Unstructured) bool {
	alone := w.fullBody()
	alone.SetResourceVersion(live.GetResourceVersion())
	_, err := w.client.Update(ctx, alone, w.options(true, false))
	if apierrors.IsConflict(err) {
		live, err = w.client.Get(ctx, w.state.Ref)
		if err == nil {
			alone.SetResourceVersion(live.GetResourceVersion())
			_, err = w.client.Update(ctx, alone, w.options(true, false))
		}
	}
	return apierrors.IsInvalid(err) || apierrors.IsForbidden(err)
}

// isValid reports whether the manifest could be created, were its name and its ports free.
func (w *write) isValid(ctx context.Context) bool {
	err := w.tryCreate(ctx)
	return err == nil || apierrors.IsAlreadyExists(err) || isAlreadyAllocated(err)
}

// tryCreate is a dry run that has the manifest validated as a new object before the server looks at its name.
func (w *write) tryCreate(ctx context.Context) error {
	_, err := w.client.Create(ctx, w.fullBody(), w.options(true, false))
	return err
}
