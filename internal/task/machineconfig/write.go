package machineconfig

import (
	"context"
	"maps"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"terraform-provider-farrier/internal/base/failure"
	"terraform-provider-farrier/internal/client/kube"
	"terraform-provider-farrier/internal/engine/apply"
	"terraform-provider-farrier/internal/run/scope"
	"terraform-provider-farrier/internal/task/object"
)

// AwaitMachines waits until the pools that use a config have machines that were made from it.
type AwaitMachines func(ctx context.Context, client *kube.Client, config *unstructured.Unstructured) error

// Write creates or updates a config. The prior state is nil for a create, and the result if there is nothing to save.
// await, which may be nil, is called if the write replaces the machines of a cluster that was ready.
func Write(ctx context.Context, in *scope.Scope, client *kube.Client, prior *State, spec Spec, await AwaitMachines) (*State, error) {
	stored, before, sent, err := prepare(ctx, client, prior, spec)
	if err != nil {
		return nil, err
	}
	// A cluster that is not ready may need a change of its own too, which comes only after this one.
	mayWait := await != nil && before != nil
	mustWait := mayWait && (stored.WaitFailed || isUsedByReadyCluster(ctx, client, before))
	written, err := object.Write(ctx, in, client, stored, sent, func(ctx context.Context, result apply.WriteResult) (*unstructured.Unstructured, error) {
		if mustWait && (stored.WaitFailed || len(changedFields(before, result.Live)) > 0) {
			return result.Live, await(ctx, client, result.Live)
		}
		return result.Live, nil
	})
	if written == nil {
		return nil, err
	}
	spec.WriteOnly = nil
	return &State{Object: written.State, Applied: spec}, err
}

// prepare gives the engine's state and spec, and the config as it is, or nil.
func prepare(ctx context.Context, client *kube.Client, prior *State, spec Spec) (*apply.State, *unstructured.Unstructured, apply.Spec, error) {
	if prior == nil {
		sent, err := spec.spelt(nil)
		return nil, nil, spec.engineSpec("", sent), err
	}
	seen, err := apply.Read(ctx, client, prior.Object)
	if failure.Is(err, failure.Gone) {
		// The plan has promised the name.
		sent, err := spec.spelt(nil)
		return &prior.Object, nil, spec.engineSpec(prior.Object.Ref.Name, sent), err
	} else if err != nil {
		return nil, nil, apply.Spec{}, err
	}
	sent, err := spec.contentFor(*prior, seen)
	if err == nil && isReleased(seen.Live) {
		err = setReleased(ctx, client, kube.RefOf(seen.Live), false)
	}
	update := spec.update(*prior, seen.Live, sent)
	if prior.Object.Imported {
		// The write takes these over from whoever has set them, or to drop one later would leave it in place.
		maps.Copy(update.Previous, liveValues(seen.Live, sent))
	}
	return &prior.Object, seen.Live, update, err
}

// liveValues gives what the config has in the content's fields.
func liveValues(live *unstructured.Unstructured, sent content) map[string]any {
	values := maps.Clone(live.Object)
	maps.DeleteFunc(values, func(name string, _ any) bool { return sent.plain[name] == nil && sent.writeOnly[name] == nil })
	return values
}
