package ranchercluster

import (
	"cmp"
	"context"
	"errors"
	"reflect"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"terraform-provider-farrier/internal/base/failure"
	"terraform-provider-farrier/internal/base/retry"
	"terraform-provider-farrier/internal/client/cluster"
	"terraform-provider-farrier/internal/engine/apply"
	"terraform-provider-farrier/internal/run"
	"terraform-provider-farrier/internal/task/provisioning"
	"terraform-provider-farrier/internal/typed/rancher"
	"terraform-provider-farrier/internal/typed/schema"
)

// Apply creates or updates the cluster, and waits for it. A state beside an error is to be saved.
//
// A create gives no error once its cluster may exist: Terraform would taint the resource, and the next apply would
// destroy a cluster that may have machines by then. It warns, and leaves the rest to an update.
func (r Resource) Apply(ctx context.Context, prior *State, spec Spec) (next *State, err error) {
	err = r.Scope.Write(ctx, prior.footprint(), func(ctx context.Context, on *cluster.Cluster) error {
		seen, err := r.find(ctx, on.Client, prior)
		if err != nil {
			return err
		}
		e, parts := r.newEdit(on.Client, prior, spec, seen)
		e.prior.Object.Owner = cmp.Or(e.prior.Object.Owner, run.NewOwnerID())
		parts.Owner = e.prior.Object.Owner
		next, err = e.apply(ctx, parts, seen)
		switch {
		case err == nil:
		case prior == nil && next != nil:
			e.leaveUnfinished(next, err)
			return nil
		case prior == nil:
			next, err = e.rollBack(ctx, parts, err)
		case next == nil:
			// The prior arguments make the next apply try again, and what the parts have made is not forgotten.
			next = new(*prior)
			next.Parts = parts.states
		}
		return err
	})
	return next, err
}

func (e edit) leaveUnfinished(state *State, cause error) {
	state.Pending.UID, state.Pending.Nodes = state.Object.UID, true
	e.Scope.Warn("The cluster is not ready: "+Ref(e.Planned).Name, failure.Sentence(cause)+
		"\n\nThe cluster is kept, and the next apply finishes its create. Until then, what depends on it may fail.")
}

// apply gives no state unless the cluster may have been written.
func (e edit) apply(ctx context.Context, parts *visits, seen *apply.ReadResult) (*State, error) {
	e.effects = storedEffects(e.prior.Parts)
	result, err := e.over(ctx, seen)
	if err != nil {
		return nil, err
	}
	if err := result.change.Prepare(ctx, e.client); err != nil {
		return nil, err
	}
	e.effects, err = parts.effects(ctx, Part.BeforeWrite)
	if err != nil {
		return nil, err
	}

	write := e.update
	if seen == nil {
		write = e.create
	}
	result, written, err := write(ctx)
	if written == nil {
		return nil, err
	}
	parts.noteContributions(e.effects)
	next := &State{Object: written.State, WriteOnly: result.written, Parts: parts.states, Pending: provisioning.Pending{UID: written.State.UID, Nodes: true}}
	last := written.Live
	// An apply that changes nothing for the nodes, such as that of a move, does not depend on their health.
	reachesNodes := seen == nil || !reflect.DeepEqual(seen.Live.Object["spec"], last.Object["spec"]) || e.changesParts()
	result.change.Wait = result.change.Wait && (reachesNodes || e.prior.Pending.Nodes)
	if err == nil {
		last, next.Pending, err = result.change.Finish(ctx, e.client, written.Live, e.Scope.Warn)
	}
	if err == nil {
		parts.Live = last
		err = parts.afterWrite(ctx)
	}
	next.Arguments = e.resolve(result, last)
	return next, err
}

func (e edit) update(ctx context.Context) (result outcome, _ *apply.WriteResult, _ error) {
	written, err := apply.Rewrite(ctx, e.client, e.prior.Object, func(seen apply.ReadResult) (_ apply.Revised, err error) {
		result, err = e.over(ctx, &seen)
		return result.Revised, err
	})
	if err != nil {
		return result, nil, err
	}
	return result, &written, nil
}

func (e edit) create(ctx context.Context) (outcome, *apply.WriteResult, error) {
	result, err := e.over(ctx, nil)
	if err != nil {
		return result, nil, err
	}
	spec := result.Spec
	// A standard user posts the cluster and then applies it, by when Rancher has normalised some of its values.
	spec.Object, spec.Force = result.Whole, true
	created, err := apply.Create(ctx, e.client, spec)
	if exists, isTaken := errors.AsType[*apply.ExistsError](err); isTaken {
		err = nameTaken(exists)
	}
	if !created.Written && err != nil {
		return result, nil, err
	}
	if err != nil || reflect.DeepEqual(apply.WithoutNulls(result.Whole), any(result.Whole)) {
		return result, &created, err
	}

	// A create drops the nulls by which chart values unset a default. No node has read them yet.
	e.prior = State{Object: created.State, Arguments: e.resolve(result, created.Live)}
	_, updated, err := e.update(ctx)
	return result, cmp.Or(updated, &created), err
}

func nameTaken(exists *apply.ExistsError) error {
	return errors.New(exists.WithRemedy("choose another name, add a moved block, or import it"))
}

// resolve gives the planned arguments with what the cluster has decided. Last is nil if it was never seen.
func (e edit) resolve(result outcome, last *unstructured.Unstructured) schema.Value {
	if last == nil {
		return rancher.Cluster().ResolveUnknowns(e.Planned, result.Whole)
	}
	return rancher.Cluster().ResolveUnknowns(e.Planned, last.Object)
}

const rollBackTimeout = 10 * time.Second

// rollBack removes what the parts have made for a cluster that was not, also after an interrupt. If that fails too, it
// gives a state, whose destroy does it. Tainting that is safe, since no cluster has its mark.
func (e edit) rollBack(ctx context.Context, parts *visits, cause error) (*State, error) {
	ctx, cancel := context.WithTimeout(retry.WithBudget(context.WithoutCancel(ctx), retry.DefaultBudget), rollBackTimeout)
	defer cancel()
	if parts.afterDelete(ctx) == nil {
		return nil, cause
	}
	spec := apply.Spec{Object: Ref(e.Planned).Object().Object, Owner: parts.Owner, NoBaseline: true}
	return &State{Arguments: rancher.Cluster().ResolveUnknowns(e.Planned, nil), Object: apply.Recover(spec, ""), Parts: parts.states}, cause
}
