package tfobject

import (
	"cmp"
	"context"
	"fmt"

	"terraform-provider-farrier/internal/client/cluster"
	"terraform-provider-farrier/internal/engine/apply"
	"terraform-provider-farrier/internal/tf/lifecycle"
	"terraform-provider-farrier/internal/tf/server"
)

// Create implements server.Resource. After a failure, an object that may exist is saved, and so tainted.
func (l Lifecycle) Create(ctx context.Context, call *server.Call) { l.write(ctx, call, "create") }

// Update implements server.Resource. Until the write has succeeded, a failure keeps the prior state, from which the
// next apply finishes the work.
func (l Lifecycle) Update(ctx context.Context, call *server.Call) { l.write(ctx, call, "update") }

func (l Lifecycle) write(ctx context.Context, call *server.Call, verb string) {
	step, ok := l.resume(call)
	if !ok {
		return
	}
	step.Site.Write(ctx, l.timeout(call.Planned, verb), func(ctx context.Context, on *cluster.Cluster) error {
		result, err := step.send(ctx, on)
		for _, warning := range result.Warnings {
			call.Diagnostics.AddWarning("Object is shared", warning)
		}
		partlyCreated := step.Stored == nil && result.Written
		call.SaveOnError = err == nil || partlyCreated
		if !call.SaveOnError {
			return err
		}
		last := result.Live
		if err == nil {
			last, err = step.form.Await(ctx, on.Client, result)
		}
		result.State.Unready = err != nil
		step.record(result.State, nil)
		return cmp.Or(err, step.form.Save(result, last))
	})
}

func (s *Step) send(ctx context.Context, on *cluster.Cluster) (apply.Result, error) {
	spec, err := s.form.Compose(ctx, on.Client)
	if err != nil {
		return apply.Result{}, err
	}
	if s.Stored == nil {
		return s.Engine.Create(ctx, on.Client, spec)
	}
	switch strands, err := s.strands(ctx, on); {
	case err != nil:
		return apply.Result{}, err
	case strands:
		return apply.Result{}, fmt.Errorf("cluster %q is another one than %q, which has %s. %s",
			on.Name(), s.Prior.String(lifecycle.Name), s.Stored.Ref, apply.NeedsReplacement)
	}
	spec.Moved = s.Moved()
	return s.Engine.Update(ctx, on.Client, *s.Stored, spec)
}

// Delete implements server.Resource.
func (l Lifecycle) Delete(ctx context.Context, call *server.Call) {
	if step, ok := l.resume(call); ok {
		step.Site.Destroy(ctx, l.timeout(call.Prior, "delete"), step.giveUp)
	}
}

// giveUp ends the resource's hold on the prior object.
func (s *Step) giveUp(ctx context.Context, on *cluster.Cluster) error {
	if s.form.Keeps() {
		return s.Engine.Release(ctx, on.Client, *s.Stored)
	}
	warning, err := s.Engine.Destroy(ctx, on.Client, *s.Stored)
	if warning != "" {
		s.Diagnostics.AddWarning("Not everything was undone", warning)
	}
	return err
}

func (l Lifecycle) timeout(values *server.Values, verb string) lifecycle.Timeout {
	timeout := lifecycle.TimeoutOf(values, verb)
	timeout.Default = l.Timeout
	return timeout
}
