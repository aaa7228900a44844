package ranchercluster

import (
	"context"
	"fmt"
	"reflect"
	"slices"

	"terraform-provider-farrier/internal/base/change"
	"terraform-provider-farrier/internal/client/cluster"
	"terraform-provider-farrier/internal/engine/apply"
	"terraform-provider-farrier/internal/engine/record"
	"terraform-provider-farrier/internal/run/scope"
	"terraform-provider-farrier/internal/typed/schema"
)

// Plan finds what the cluster needs, refuses what Rancher would, and warns of what hurts. Prior is nil for a create.
func (r Resource) Plan(ctx context.Context, prior *State, spec Spec) (scope.Plan, error) {
	if prior != nil {
		prior.Pending.Warn(r.Scope.Warn)
	}
	return r.Scope.Plan(ctx, prior.footprint(), func(ctx context.Context, on *cluster.Cluster) (change.Kind, error) {
		seen, err := r.find(ctx, on.Client, prior)
		if err != nil {
			return change.None, err
		}
		e, parts := r.newEdit(on.Client, prior, spec, seen)
		isNamed := schema.Known(spec.Planned["name"]) && schema.Known(spec.Planned["fleet_namespace"])
		if isNamed && !spec.IsReplaced {
			e.effects, err = parts.effects(ctx, Part.Plan)
		}
		switch {
		case err != nil:
			return change.None, err
		case seen != nil:
			return e.planUpdate(ctx, seen)
		case prior != nil:
			e.warnOfRecreate()
			return change.Recreate, e.planCreate(ctx)
		}
		return change.Update, e.planCreate(ctx)
	})
}

func (e edit) planUpdate(ctx context.Context, seen *apply.ReadResult) (change.Kind, error) {
	result, isDue, err := e.compare(ctx, seen)
	if err == nil && isDue {
		// What looks like drift may be the work of a patch that only the whole record knows of.
		if err := seen.View.ReadCompanion(ctx); err != nil {
			return change.None, err
		}
		result, isDue, err = e.compare(ctx, seen)
	}
	if err != nil || !isDue {
		return change.None, err
	}
	if len(result.WriteOnly) > 0 && e.prior.Object.WriteOnly == nil {
		store := record.Store{Client: e.client}
		if err := store.Require(ctx, seen.Live.GetNamespace()); err != nil {
			return change.None, err
		}
	}
	return change.Update, result.change.Plan(ctx, e.client, e.Scope.Warn)
}

// compare reports whether an apply has anything to write, to store or to wait for.
func (e edit) compare(ctx context.Context, seen *apply.ReadResult) (result outcome, isDue bool, err error) {
	result, err = e.over(ctx, seen)
	if err != nil {
		return result, false, err
	}
	isEdited := !reflect.DeepEqual(e.Planned, e.prior.Arguments) || !schema.Known(result.Whole)
	if isEdited || e.changesParts() || e.prior.Pending.IsDue() {
		return result, true, nil
	}
	isDue, err = seen.NeedsRewrite(ctx, result.Revised)
	return result, isDue, err
}

func (e edit) planCreate(ctx context.Context) error {
	result, err := e.over(ctx, nil)
	if err != nil {
		return err
	}
	e.warnIfTaken(ctx)
	return result.change.Plan(ctx, e.client, e.Scope.Warn)
}

func (e edit) warnOfRecreate() {
	ref := e.prior.Object.Ref
	if slices.Contains(e.prior.Drift, ref.String()) {
		e.Scope.Warn("The cluster will be created: "+ref.Name, fmt.Sprintf("Rancher does not have %s, so this update creates it. "+
			"The resource has stayed in the state because it still has what that cluster used, such as a Secret.", ref))
	}
}

// warnIfTaken is for a cluster that another provider has made. A marked one may be the one that this create replaces.
func (e edit) warnIfTaken(ctx context.Context) {
	ref := Ref(e.Planned)
	if ref.Name == "" || ref.Namespace == "" {
		return
	}
	live, err := e.client.GetCached(ctx, ref)
	if err == nil && apply.OwnerOf(live) == "" {
		e.Scope.Warn("Cluster already exists: "+ref.Name, fmt.Sprintf("Rancher has %s already, and apply fails unless this plan destroys it first. "+
			"To keep that cluster, add a moved block from its rancher2_cluster_v2, or import it.", ref))
	}
}
