package tfobject

import (
	"context"

	"terraform-provider-farrier/internal/cluster"
	"terraform-provider-farrier/internal/object"
	"terraform-provider-farrier/internal/tfcluster"
	"terraform-provider-farrier/internal/tfraw"
)

// Create implements tfraw.Resource. An object that exists after a failure is saved, and so tainted.
func (l *Lifecycle) Create(ctx context.Context, call *tfraw.Call) {
	tfcluster.For(call).Write(ctx, tfcluster.TimeoutOf(call.Config, "create"), func(ctx context.Context, on *cluster.Cluster) error {
		desired, err := l.Form.Decode(call.Config)
		if err != nil {
			return err
		}
		result, err := l.engine.Create(ctx, on.Client, desired.Spec)
		if result.Live == nil {
			return err
		}
		call.SaveOnError = true
		if err != nil {
			_ = l.save(call, result.State, result.Live, nil) // The first error is the one to tell.
			return err
		}
		return l.finish(ctx, call, on, desired, result)
	})
}

// Update implements tfraw.Resource. Until the old object of a move is gone, a failure keeps the prior state, from
// which the next apply finishes the move.
func (l *Lifecycle) Update(ctx context.Context, call *tfraw.Call) {
	prior, ok := l.load(call)
	if !ok {
		return
	}
	site, timeout := tfcluster.For(call), tfcluster.TimeoutOf(call.Config, "update")
	var desired Desired
	var result object.Result
	written := false
	site.Write(ctx, timeout, func(ctx context.Context, on *cluster.Cluster) (err error) {
		if desired, err = l.Form.Decode(call.Config); err != nil {
			return err
		}
		if prior.Names(desired.Spec) {
			result, err = l.engine.Update(ctx, on.Client, prior, desired.Spec)
		} else if result, err = l.engine.Create(ctx, on.Client, desired.Spec); err == nil && !site.Elsewhere(on) {
			err = l.giveUp(ctx, call, on, prior)
		}
		if written = err == nil; !written {
			return err
		}
		return l.finish(ctx, call, on, desired, result)
	})
	call.SaveOnError = written && (result.State.UID == prior.UID || site.Leave(ctx, timeout, func(ctx context.Context, on *cluster.Cluster) error {
		return l.giveUp(ctx, call, on, prior)
	}))
}

// finish waits as the configuration asks, and saves the outcome either way.
func (l *Lifecycle) finish(ctx context.Context, call *tfraw.Call, on *cluster.Cluster, desired Desired, result object.Result) error {
	for _, warning := range result.Warnings {
		call.Diagnostics.AddWarning("Object was there already", warning)
	}
	desired.Wait.Hide = desired.Secretive
	live, waitErr := desired.Wait.Await(ctx, on.Client, result.State.Ref, result.Live)
	result.State.Unready = waitErr != nil
	if err := l.save(call, result.State, live, nil); waitErr == nil {
		return err
	}
	return waitErr
}

// Delete implements tfraw.Resource.
func (l *Lifecycle) Delete(ctx context.Context, call *tfraw.Call) {
	if state, ok := l.load(call); ok {
		tfcluster.For(call).Destroy(ctx, tfcluster.TimeoutOf(call.Prior, "delete"), func(ctx context.Context, on *cluster.Cluster) error {
			return l.giveUp(ctx, call, on, state)
		})
	}
}

// giveUp does with the prior object what its on_destroy says.
func (l *Lifecycle) giveUp(ctx context.Context, call *tfraw.Call, on *cluster.Cluster, state object.State) error {
	was, err := l.Form.Decode(call.Prior)
	switch {
	case err != nil:
		return err
	case was.Keep:
		return l.engine.Release(ctx, on.Client, state)
	}
	warning, err := l.engine.Destroy(ctx, on.Client, state)
	if warning != "" {
		call.Diagnostics.AddWarning("Original values lost", warning)
	}
	return err
}
