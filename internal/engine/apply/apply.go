package apply

import (
	"context"
	"fmt"
	"reflect"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"terraform-provider-farrier/internal/base/retry"
	"terraform-provider-farrier/internal/engine/managedfields"
	"terraform-provider-farrier/internal/engine/record"
	"terraform-provider-farrier/internal/run"
)

// apply sends body, overrides the conflicts that it may, and evicts what is in the way. The object's content changes in
// one request, so a workload's pods roll once.
func (w *write) apply(ctx context.Context, body, live *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	if w.state.Adopted {
		// dryRunAdoption has evicted what was in the way.
		return w.client.Apply(ctx, body, w.options(false, true))
	}
	if w.staysHeadless(body, live) {
		err := fmt.Errorf("cluster %q: %s is headless, and the server gives no cluster IP to a Service that exists", w.client.Name(), w.state.Ref)
		return nil, &BlockedError{Err: err, Ref: w.state.Ref, Immutable: true}
	}
	needsMore := w.simulate(body, live, nil).needsMoreThanApply()
	// The server makes up a manager for all of an object that has none, and the apply would conflict with that.
	unmanagedImport := w.prior.Imported && len(managedfields.Of(live.Object)) == 0
	force := w.spec.Force || unmanagedImport
	reply, err := w.client.Apply(ctx, body, w.options(needsMore, force))
	if w.mustPut(ctx, err) {
		return w.put(ctx, body, live, false)
	}
	if len(conflicts(err)) > 0 {
		if err := w.prior.newConflicts(w.client, err, live); err != nil {
			return nil, err
		}
		force = true
		reply, err = w.client.Apply(ctx, body, w.options(needsMore, force))
	}
	if isInvalid(err) || err == nil && needsMore {
		return w.applyEvicting(ctx, body, force, err)
	}
	return reply, err
}

// applyEvicting is for a body that the server refuses, or would merge wrongly, until some fields of others are gone.
func (w *write) applyEvicting(ctx context.Context, body *unstructured.Unstructured, force bool, refusal error) (*unstructured.Unstructured, error) {
	live, err := w.reread(ctx, body)
	if err != nil {
		return nil, err
	}
	evicted, err := w.evictions(ctx, body, live, refusal)
	if err != nil {
		return nil, err
	}
	// A controller may have reported its status during the dry runs.
	live, err = w.reread(ctx, body)
	if err != nil {
		return nil, err
	}
	result := w.simulate(body, live, evicted)
	if result.needsDirectWrite() {
		live, err = w.writeDirectly(ctx, result, live, false)
	} else {
		live, err = w.evict(ctx, live, evicted)
	}
	if err != nil {
		return nil, err
	}

	if body.GetResourceVersion() != "" {
		body.SetResourceVersion(live.GetResourceVersion())
	}
	live, err = w.client.Apply(ctx, body, w.options(false, force))
	if err != nil || !result.needsDirectWrite() {
		return live, err
	}
	isInterim := func(entry managedfields.Entry, _ fieldpath.Path) bool { return entry.Manager == interimManager }
	return w.takeOver(ctx, live, isInterim, fieldpath.NewSet())
}

// reread gets the object again, and asks for another attempt if it is no longer the version that body was made for.
func (w *write) reread(ctx context.Context, body *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	live, err := w.client.Get(ctx, w.state.Ref)
	if err != nil {
		return nil, err
	}
	replaced := live.GetUID() != body.GetUID()
	changed := body.GetResourceVersion() != "" && body.GetResourceVersion() != live.GetResourceVersion()
	if replaced || changed {
		return nil, w.retryChanged()
	}
	return live, nil
}

func (w *write) retryChanged() error {
	return retry.Later(fmt.Errorf("cluster %q: %s keeps changing", w.client.Name(), w.state.Ref))
}

// applyUnlessChanged applies a body that was worked out from basis, unless someone has since changed one of its fields.
// live is the object once the record has been written, and that must not have changed either.
func (w *write) applyUnlessChanged(ctx context.Context, body, basis, live *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	// Writing the record may make or remove a map, so only values count.
	values := func(object *unstructured.Unstructured) []record.Claim {
		projected, _ := project(body.Object, object.Object, cursor{layout: managedfields.LayoutOf(basis.Object)}).(map[string]any)
		return slices.DeleteFunc(record.Leaves(projected, false), func(leaf record.Claim) bool { return leaf.Op != record.Equal })
	}
	isChanged := func(now *unstructured.Unstructured) bool {
		return now != basis && !reflect.DeepEqual(values(basis), values(now))
	}
	if isChanged(live) {
		return nil, w.retryChanged()
	}
	body.SetResourceVersion(live.GetResourceVersion())
	reply, stale := w.apply(ctx, body, live)
	if !run.LostRace(stale) {
		return reply, stale
	}
	// A busy object never keeps its resourceVersion for long enough, and an apply can have no narrower guard.
	body.SetResourceVersion("")
	now, err := w.client.Get(ctx, w.state.Ref)
	if err != nil {
		return nil, err
	}
	if isChanged(now) || now.GetAnnotations()[record.Annotation] != live.GetAnnotations()[record.Annotation] {
		return nil, stale
	}
	return w.apply(ctx, body, now)
}
