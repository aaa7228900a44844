package ranchercluster

import (
	"context"
	"errors"
	"maps"
	"reflect"
	"slices"

	"terraform-provider-farrier/internal/base/failure"
	"terraform-provider-farrier/internal/client/cluster"
	"terraform-provider-farrier/internal/client/kube"
	"terraform-provider-farrier/internal/engine/apply"
	"terraform-provider-farrier/internal/task/object"
	"terraform-provider-farrier/internal/typed/rancher"
	"terraform-provider-farrier/internal/typed/schema"
)

// Read refreshes a state. It gives nil to keep the prior one.
func (r Resource) Read(ctx context.Context, prior State) (next *State, err error) {
	err = r.Scope.Read(ctx, func(ctx context.Context, on *cluster.Cluster) error {
		seen, err := object.Read(ctx, r.Scope, on.Client, prior.Object)
		_, isDisowned := errors.AsType[*apply.DisownedError](err)
		if failure.Is(err, failure.Gone) && !isDisowned {
			next, err = r.readRemains(ctx, on.Client, prior, err)
			return err
		} else if err != nil {
			return err
		}
		refreshed, err := prior.refresh(ctx, seen)
		if err != nil {
			return err
		}
		parts := r.visit(on.Client, &refreshed, refreshed.Arguments, seen.Live)
		drift, err := parts.read(ctx)
		refreshed.Parts, refreshed.Drift = parts.states, slices.Concat(refreshed.Drift, drift)
		next = &refreshed
		return err
	})
	return next, err
}

// readRemains keeps the state of a cluster that is gone for as long as its parts have something left, such as after a
// destroy that was cut short. Only this resource may delete that, or use it for a new cluster.
func (r Resource) readRemains(ctx context.Context, client *kube.Client, prior State, gone error) (*State, error) {
	parts := r.visit(client, &prior, prior.Arguments, nil)
	if _, err := parts.read(ctx); err != nil {
		return nil, err
	}
	if !parts.haveRemains() {
		return nil, gone
	}
	prior.Parts, prior.Drift = parts.states, []string{prior.Object.Ref.String()}
	return &prior, nil
}

func (s State) refresh(ctx context.Context, seen apply.ReadResult) (State, error) {
	plain := plainManifest(s.Arguments, s.Arguments)
	arguments, err := s.refreshArguments(plain, seen)
	if err == nil && !reflect.DeepEqual(plainManifest(arguments, arguments), plain) {
		// What looks like drift may be the work of a patch that only the whole record knows of.
		if err := seen.View.ReadCompanion(ctx); err != nil {
			return s, err
		}
		arguments, err = s.refreshArguments(plain, seen)
	}
	s.Arguments, s.Object = arguments, seen.State
	s.Drift = slices.Concat(seen.Drift, s.contributionDrift(seen.Unpatched()))
	return s, err
}

func (s State) refreshArguments(plain map[string]any, seen apply.ReadResult) (schema.Value, error) {
	redacted, err := seen.View.Redacted(seen.Live, func() map[string]any { return plain })
	if err != nil {
		return nil, err
	}
	// The record redacts this list whole for one write-only setting in it. Observe reads none of its values.
	live := clone(redacted)
	put(live, atSelectors.path(), atSelectors.get(seen.Unpatched()))

	observed, _ := observeFields(nil, plain, s.covered(plain), live).(map[string]any)
	return rancher.Cluster().Refresh(s.Arguments, withOperationsOf(observed, plain), schema.PrivateState{}), nil
}

// contributionDrift names the fields of rkeConfig that no longer have what the parts put there.
func (s State) contributionDrift(live map[string]any) (drift []string) {
	repaired, _ := atRKEConfig.get(withContributions(live, storedEffects(s.Parts))).(map[string]any)
	for _, name := range slices.Sorted(maps.Keys(repaired)) {
		if at := atRKEConfig.child(name); !same(at, repaired[name], at.get(live)) {
			drift = append(drift, at.String())
		}
	}
	return drift
}
