package model_test

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"terraform-provider-farrier/internal/base/change"
	"terraform-provider-farrier/internal/base/failure"
	clusters "terraform-provider-farrier/internal/client/cluster"
	"terraform-provider-farrier/internal/client/kube"
	"terraform-provider-farrier/internal/engine/apply"
	"terraform-provider-farrier/internal/run"
	"terraform-provider-farrier/internal/run/scope"
	"terraform-provider-farrier/internal/task/bundle"
)

// A bundleResource is one farrier_bundle, to which its methods do what the CLI does.
type bundleResource struct {
	*history
	spec      bundle.Spec
	state     *bundle.State
	isTainted bool
	// planned is from the last plan.
	planned bundle.Summary
}

func (h *history) newRun() (*run.Run, *kube.Client) {
	lab := clusters.Connection{Host: &cluster.Host, Token: cluster.Token, ClusterCACertificate: cluster.CA}
	current := run.New(clusters.Config{Declared: map[string]clusters.Declared{"lab": {Connection: lab}}})
	on, err := current.Clusters.Resolve(h.Context(), "lab", "")
	h.must(err)
	return current, on.Client
}

func (r *bundleResource) scope(current *run.Run) *scope.Scope {
	in := &scope.Scope{Run: current, Next: &scope.Reference{Name: "lab"}, Warn: func(_, detail string) { r.expectNoCanary(detail) }}
	if r.prior() != nil {
		in.Prior = &scope.Reference{Name: "lab", ID: "declared:lab"}
	}
	return in
}

func (r *bundleResource) expectNoCanary(shown ...any) {
	if text := fmt.Sprint(shown...); strings.Contains(text, canary) {
		r.Errorf("a secret has leaked: %s", text)
	}
}

// prior is nil if the next apply is a create.
func (r *bundleResource) prior() *bundle.State {
	if r.isTainted {
		return nil
	}
	return r.state
}

func (r *bundleResource) inventoryName() string { return "farrier-bundle-" + r.spec.Name.Name }

func (r *bundleResource) refresh(current *run.Run, client *kube.Client) {
	if r.state == nil {
		return
	}
	seen, err := bundle.Read(r.Context(), r.scope(current), client, *r.state)
	r.must(failure.Unless(err, failure.Gone))
	r.expectNoCanary(seen)
	if r.state = &seen; err != nil {
		r.state, r.isTainted = nil, false
	}
}

// plan reports whether there is anything to apply.
func (r *bundleResource) plan(current *run.Run) bool {
	result, err := bundle.Plan(r.Context(), r.scope(current), r.prior(), r.spec)
	r.must(err)
	r.planned = result.Objects()
	r.expectNoCanary(r.planned)
	return r.prior() == nil || result.Change != change.None || len(r.state.Drift) > 0
}

// apply keeps no state from a run that was killed, and instead takes the step that Farrier names then.
func (r *bundleResource) apply(ctx context.Context, current *run.Run, client *kube.Client) error {
	if r.isTainted {
		if err := r.destroy(ctx, current, client, bundle.DeleteOptions{HasSuccessor: true}); err != nil {
			return err
		}
	}
	next, err := bundle.Apply(ctx, r.scope(current), client, r.state, r.spec, r.planned)
	r.expectNoCanary(next, err)
	if ctx.Err() != nil && r.state == nil {
		if inventory := cluster.Get(r.T, "v1", "Secret", r.namespace, r.inventoryName()); inventory != nil {
			r.resume(apply.OwnerOf(inventory))
		}
	} else if ctx.Err() == nil && next != nil {
		r.state, r.isTainted = next, err != nil
	}
	return errors.Join(err, ctx.Err())
}

func (r *bundleResource) destroy(ctx context.Context, current *run.Run, client *kube.Client, options bundle.DeleteOptions) error {
	err := errors.Join(failure.Unless(bundle.Delete(ctx, r.scope(current), client, *r.state, options), failure.Gone), ctx.Err())
	if err == nil {
		r.state, r.isTainted = nil, false
	}
	return err
}
