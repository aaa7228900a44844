package bundle

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"terraform-provider-farrier/internal/client/kube"
	"terraform-provider-farrier/internal/engine/wait"
)

// awaitAll waits for every member, as far as the spec asks for that.
func (w *writer) awaitAll(ctx context.Context) error {
	if w.spec.Wait.IsZero() {
		return nil
	}
	// A long wait is where a run is most often killed.
	if err := w.save(ctx); err != nil {
		return err
	}
	return w.awaitEach(ctx, w.diff.members, w.spec.Wait)
}

// awaitDependencies waits until all that a stage depends on is ready.
func (w *writer) awaitDependencies(ctx context.Context, stage []*item) error {
	var dependencies []*item
	for _, it := range stage {
		for _, dependency := range it.dependencies {
			if !slices.Contains(dependencies, dependency) {
				dependencies = append(dependencies, dependency)
			}
		}
	}
	return w.awaitEach(ctx, dependencies, wait.Spec{Ready: true})
}

// errAnotherFailed ends the waits that can no longer make the apply succeed.
var errAnotherFailed = errors.New("another object has failed")

// awaitEach waits for all at once, so that it can name each one that is late. Only those that are not ready cost a watch.
func (w *writer) awaitEach(ctx context.Context, items []*item, spec wait.Spec) error {
	waiting, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	var group sync.WaitGroup
	failures := make([]error, len(items))
	for at, it := range items {
		group.Go(func() {
			own := spec
			own.Rollout = spec.Rollout && wait.HasRollout(it.ref.Kind) && groupKind(it.ref).Group == "apps"
			err := w.await(waiting, it, own)
			if err != nil && !errors.Is(err, errAnotherFailed) {
				failures[at] = err
			}
			if err != nil && ctx.Err() == nil {
				stop(errAnotherFailed)
			}
		})
	}
	group.Wait()
	if err := joinSome(failures); err != nil {
		return fmt.Errorf("bundle %s is not ready, and the next apply waits again:\n%w", w.spec.Name, err)
	}
	return nil
}

func (w *writer) await(ctx context.Context, it *item, spec wait.Spec) error {
	w.mu.Lock()
	live := w.live[it]
	w.mu.Unlock()
	if live == nil {
		return nil // It has finished and deleted itself, or is still another bundle's.
	}
	spec.Sensitive = w.spec.Hidden
	last, err := spec.Await(ctx, w.client, kube.RefOf(live), live)
	if errors.Is(err, wait.ErrDeleted) && deletesItself(it.ref, it.manifest) {
		last, err = nil, nil
	}

	w.mu.Lock()
	defer w.mu.Unlock()
	w.live[it] = last
	if errors.Is(err, wait.ErrFailed) && groupKind(it.ref) == jobKind && it.hook == nil {
		w.inv.memberFor(it).Failed = true
	}
	return err
}
