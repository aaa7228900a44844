package object

import (
	"context"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// apply sends body, and overrides the conflicts that it may.
func (w *write) apply(ctx context.Context, body, live *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	// Where nobody has managed an inherited object, the server makes up an owner for all of it.
	force := w.spec.Force || w.state.Adopted || w.prior.Inherited && len(live.GetManagedFields()) == 0
	reply, err := w.client.Apply(ctx, body, w.options(false, force))
	if len(conflicts(err)) > 0 {
		if err := w.prior.newConflicts(w.client, err, live); err != nil {
			return nil, err
		}
		force = true
		reply, err = w.client.Apply(ctx, body, w.options(false, force))
	}
	if stale := staleDefaults(err, body.Object, live); apierrors.IsInvalid(err) && !stale.Empty() && !w.state.Adopted {
		if live, err = w.client.Get(ctx, w.state.Ref); err == nil {
			live, err = w.takeOver(ctx, live, State{}.inherits(""), stale)
		}
		if err != nil {
			return nil, err
		}
		if body.GetResourceVersion() != "" {
			body.SetResourceVersion(live.GetResourceVersion())
		}
		return w.client.Apply(ctx, body, w.options(false, force))
	}
	return reply, err
}
