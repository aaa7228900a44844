package apply

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"terraform-provider-farrier/internal/base/retry"
	"terraform-provider-farrier/internal/engine/managedfields"
	objectpath "terraform-provider-farrier/internal/engine/path"
	"terraform-provider-farrier/internal/engine/record"
)

// apply sends body, overrides the conflicts that it may, and evicts what is in the way. The object's content changes in
// one request, so a workload's pods roll once.
func (w *write) apply(ctx context.Context, body, live *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	if w.state.Adopted {
		// dryRunAdoption has made way already.
		return w.client.Apply(ctx, body, w.options(false, true))
	}
	if w.staysHeadless(body, live) {
		return nil, &BlockedError{Err: w.headlessError(), Ref: w.state.Ref, Immutable: true}
	}
	fallsShort := w.overlay(body, live, nil).applyFallsShort()
	// Where nobody has managed an inherited object, the server makes up an owner for all of it.
	force := w.spec.Force || w.prior.Imported && len(managedfields.Of(live.Object)) == 0
	reply, err := w.client.Apply(ctx, body, w.options(fallsShort, force))
	if len(conflicts(err)) > 0 {
		if err := w.prior.newConflicts(w.client, err, live); err != nil {
			return nil, err
		}
		force = true
		reply, err = w.client.Apply(ctx, body, w.options(fallsShort, force))
	}
	if isInvalid(err) || err == nil && fallsShort {
		return w.applyEvicting(ctx, body, force, err)
	}
	return reply, err
}

// applyEvicting is for a body that an apply alone does not bring about.
func (w *write) applyEvicting(ctx context.Context, body *unstructured.Unstructured, force bool, refusal error) (*unstructured.Unstructured, error) {
	live, err := w.readFor(ctx, body)
	if err != nil {
		return nil, err
	}
	evicted, err := w.evictions(ctx, body, live, refusal, anyField)
	if err != nil {
		return nil, err
	}
	// A controller may have reported its status during the dry runs.
	if live, err = w.readFor(ctx, body); err != nil {
		return nil, err
	}
	result := w.overlay(body, live, evicted)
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
	if live, err = w.client.Apply(ctx, body, w.options(false, force)); err != nil || !result.needsDirectWrite() {
		return live, err
	}
	isInterim := func(entry managedfields.Entry, _ fieldpath.Path) bool { return entry.Manager == interimManager }
	return w.takeOver(ctx, live, isInterim, fieldpath.NewSet())
}

// readFor reads the object again. What is written on that basis still depends on the version that body was made for.
func (w *write) readFor(ctx context.Context, body *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	live, err := w.client.Get(ctx, w.state.Ref)
	if err != nil {
		return nil, err
	}
	replaced := live.GetUID() != body.GetUID()
	changed := body.GetResourceVersion() != "" && body.GetResourceVersion() != live.GetResourceVersion()
	if replaced || changed {
		return nil, retry.Later(fmt.Errorf("cluster %q: %s keeps changing", w.client.Name(), w.state.Ref))
	}
	return live, nil
}

// dryRunApply gives what apply would evict, or the error that it would meet, conflicts aside.
func (w *write) dryRunApply(ctx context.Context, body *unstructured.Unstructured, seen ReadResult) ([]objectpath.Path, error) {
	mayEvict := anyField
	if w.state.Adopted {
		body, _ = w.keepingEmptied(body, seen.Live)
		mayEvict = w.besideDrift(seen.View.ledger)
	}
	_, err := w.client.Apply(ctx, body, w.options(true, true))
	if isInvalid(err) || err == nil && !w.state.Adopted {
		return w.evictions(ctx, body, seen.Live, err, mayEvict)
	}
	return nil, err
}

// dryRunAdoption gives the object as the write of an adopted one will leave it, and the claims that it makes. Only the
// server knows which lists it merges by entry, and so what the write will displace.
func (w *write) dryRunAdoption(ctx context.Context, body *unstructured.Unstructured, ledger *record.Ledger, rewrite bool) (map[string]any, []record.Claim, error) {
	live := ledger.Live()
	full, emptied := w.keepingEmptied(body, live)
	reply, err := w.client.Apply(ctx, full, w.options(true, true))
	if isInvalid(err) {
		return nil, nil, w.makeWay(ctx, full, ledger, err)
	} else if err != nil {
		return nil, nil, err
	}

	claims := w.adoptionClaims(reply.Object, w.secretPaths(ledger, rewrite))
	for _, path := range emptied {
		claims = slices.DeleteFunc(claims, func(c record.Claim) bool { return path.Contains(c.Path) })
		empty, wanted := path.Get(body.Object)
		if !wanted {
			continue
		}
		claims = append(claims, record.Claim{Path: path, Op: record.Present})
		if err := path.Set(reply.Object, empty); err != nil {
			return nil, nil, err
		}
	}
	return reply.Object, claims, nil
}

// makeWay evicts from an adopted object what the refusal is about, and asks for another attempt with a fresh ledger.
func (w *write) makeWay(ctx context.Context, body *unstructured.Unstructured, ledger *record.Ledger, refusal error) error {
	evicted, err := w.evictions(ctx, body, ledger.Live(), refusal, w.besideDrift(ledger))
	if len(evicted) == 0 {
		return cmp.Or(err, refusal)
	}
	if _, err := w.evict(ctx, ledger.Live(), evicted); err != nil {
		return err
	}
	return retry.Later(refusal)
}

// keepingEmptied gives body with the live entries of the maps and lists that it empties, and the paths of those. In an
// adopted object the record takes such entries away before the apply, which a dry run cannot imitate.
func (w *write) keepingEmptied(body, live *unstructured.Unstructured) (*unstructured.Unstructured, []objectpath.Path) {
	result := w.overlay(body, live, nil)
	if !result.needsDirectWrite() {
		return body, nil
	}
	full := body.DeepCopy()
	for _, path := range result.emptied {
		value, _ := path.Get(live.Object)
		_ = path.Set(full.Object, runtime.DeepCopyJSONValue(value)) // The overlay came by this path.
	}
	return full, result.emptied
}

// besideDrift picks what may be evicted from an adopted object: only what stands where a claim of ours was undone.
// Anything else may have been there before the adoption, and a destroy could not give it back.
func (w *write) besideDrift(ledger *record.Ledger) func(objectpath.Path) bool {
	drifted := ledger.Drifted(w.state.claimant())
	return func(path objectpath.Path) bool {
		return slices.ContainsFunc(drifted, func(held record.RecordedClaim) bool { return path[:len(path)-1].Contains(held.Path) })
	}
}
