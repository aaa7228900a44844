package patch

import (
	"context"
	"crypto/rand"
	"fmt"
	"slices"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"terraform-provider-farrier/internal/claim"
	"terraform-provider-farrier/internal/failure"
	"terraform-provider-farrier/internal/kube"
	"terraform-provider-farrier/internal/retry"
)

// mostCopies bounds what a selector adds to the state.
const mostCopies = 50

// Result is the outcome of Apply. It is worth keeping even with an error: State names all that may have been patched.
type Result struct {
	State    State
	Warnings []Warning
}

// Apply makes the patch true of every target, gives back what it no longer wants or selects, and then waits as the
// spec says. state is zero for a new patch.
func (e *Engine) Apply(ctx context.Context, client *kube.Client, state State, spec Spec) (Result, error) {
	result := Result{State: state}
	if err := spec.Validate(); err != nil {
		return result, err
	}
	objects, stale, err := e.await(ctx, client, spec)
	if err != nil {
		return result, err
	}
	if result.Warnings, err = e.dismiss(ctx, client, state, spec, objects); err != nil {
		return result, err
	}
	if len(objects) == 0 && spec.WhenMissing == "" {
		result.Warnings = append(result.Warnings, Warning{"Nothing to patch",
			fmt.Sprintf("Cluster %q has no %s. Objects that match later will show as drift.", client.Name(), spec.Target)})
	}

	next := &result.State
	*next = State{ID: state.ID, Target: spec.Target, Members: map[string]string{}, Copies: map[string]string{}}
	if next.ID == "" {
		next.ID = strings.ToLower(rand.Text()[:12])
	}
	if spec.WriteOnly != nil {
		next.Revision = state.Revision
	}
	e.ids.Store(next.ID, true)

	var mu sync.Mutex
	err = each(objects, func(i int, object *unstructured.Unstructured) error {
		j := &job{engine: e, client: client, spec: spec, holder: spec.holder(next.ID)}
		warnings, err := j.write(ctx, state, object, stale)
		mu.Lock()
		defer mu.Unlock()
		result.Warnings = append(result.Warnings, warnings...)
		if objects[i] = nil; failure.Is(err, failure.Gone) && (spec.Selector != "" || spec.WhenMissing == Skip) {
			return nil
		}
		if j.ledger != nil {
			object = j.ledger.Live()
		}
		name := memberName(object)
		if !failure.Is(err, failure.Refused) && !failure.Is(err, failure.Forbidden) || state.Members[name] != "" || j.ledger != nil && j.ledger.Stored(next.ID) {
			next.Members[name] = string(object.GetUID())
		}
		if uid := string(object.GetUID()); err != nil {
			if kept := state.Copies[uid]; kept != "" {
				next.Copies[uid] = kept
			}
			return err
		}
		objects[i] = object
		if h := j.ledger.Holding(next.ID); !j.holder.KeepSecrets || spec.Selector == "" {
			next.Revision = h.Revision
		}
		if kept := j.ledger.Copy(next.ID); kept != "" && len(objects) <= mostCopies {
			next.Copies[string(object.GetUID())] = kept
		}
		return nil
	})
	if failure.Is(err, failure.Gone) && ctx.Err() == nil {
		// The target went between finding it and writing to it.
		return e.Apply(ctx, client, state, spec)
	}
	sortWarnings(result.Warnings)
	if err != nil || spec.Wait.IsZero() {
		return result, err
	}
	spec.Wait.Hide = spec.needsCompanion()
	return result, each(slices.DeleteFunc(objects, func(o *unstructured.Unstructured) bool { return o == nil }), func(_ int, object *unstructured.Unstructured) error {
		_, err := spec.Wait.Await(ctx, client, kube.RefOf(object), object)
		return err
	})
}

// await finds the targets, waiting for them as the spec says. If they are stale, they are only good for a write that
// their resourceVersion guards.
func (e *Engine) await(ctx context.Context, client *kube.Client, spec Spec) (objects []*unstructured.Unstructured, stale bool, err error) {
	if previewed, _ := e.previewed.LoadAndDelete(objectKey{client, spec.ref()}); previewed != nil {
		object, _ := previewed.(*unstructured.Unstructured)
		return []*unstructured.Unstructured{object}, true, nil
	}
	objects, err = fresh(client).objects(ctx, spec.Target)
	if len(objects) > 0 || failure.Unless(err, failure.Gone) != nil && !kube.IsNotServed(err) {
		return objects, false, err
	}
	if spec.WhenMissing == Skip && (err == nil || failure.Is(err, failure.Gone)) {
		return nil, false, nil
	}
	if _, err := client.AwaitResource(ctx, spec.APIVersion, spec.Kind); err != nil {
		return nil, false, err
	}

	if spec.Selector == "" {
		var object *unstructured.Unstructured
		object, err = client.Await(ctx, spec.ref(), func(object *unstructured.Unstructured) (bool, error) { return object != nil, nil })
		objects = []*unstructured.Unstructured{object}
	} else {
		err = retry.Until(ctx, func() (bool, error) {
			objects, err = fresh(client).objects(ctx, spec.Target)
			return len(objects) > 0 || spec.WhenMissing != Wait, err
		})
	}
	if err != nil && ctx.Err() != nil {
		err = failure.New(failure.Refused, "cluster %q: %s was not found, and a patch never creates its target; check the name, "+
			`allow more time in timeouts, or set when_missing = "skip" (gave up: %w)`, client.Name(), spec.Target, context.Cause(ctx))
	}
	return objects, false, err
}

// dismiss gives their values back to the members that are not among the objects. A holding cannot follow a change in
// the way that it is written or stored, so after one everybody is dismissed.
func (e *Engine) dismiss(ctx context.Context, client *kube.Client, state State, spec Spec, staying []*unstructured.Unstructured) ([]Warning, error) {
	part := (*claim.Ledger).Revert
	if state.Target.Subresource != spec.Subresource || state.Target.CompanionNamespace != spec.CompanionNamespace {
		staying = nil
	} else if spec.Keep && state.Target.ref() != spec.ref() {
		part = (*claim.Ledger).Forget
	}
	leavers, err := fresh(client).leavers(ctx, state, staying)
	if err != nil {
		return nil, err
	}
	return e.leave(ctx, client, state, leavers, part)
}

func (j *job) write(ctx context.Context, state State, object *unstructured.Unstructured, stale bool) (warnings []Warning, err error) {
	scope := claim.CompanionIfAllowed
	if j.spec.WriteOnly != nil || j.spec.InSecret {
		scope = claim.WithCompanion
	}
	attempt := func(object *unstructured.Unstructured) (err error) {
		if j.ledger, err = j.spec.store(j.client).Open(ctx, object, scope); err != nil {
			return err
		}
		j.recover(state)
		if err := j.prepare(ctx); err != nil {
			return err
		}
		if dropped := j.dropped(); len(dropped) > 0 {
			warnings = dropped
		}
		_, err = j.edit.Commit(ctx, j.result)
		return err
	}
	err = j.engine.settle(ctx, j.client, object, func(current *unstructured.Unstructured) error {
		err := attempt(current)
		if unproven := j.ledger == nil || j.ledger.Live() == object; stale && current == object && unproven && (err == nil || failure.Is(err, failure.Refused)) {
			if current, err = j.client.Get(ctx, kube.RefOf(object)); err == nil {
				err = attempt(current)
			}
		}
		return err
	})
	return warnings, err
}

// recover puts back on record what is ours but not filed under our id.
//
// A new patch that finds a holding with its own configuration cannot tell a twin resource from an earlier attempt
// whose result never reached the state, unless this process made the twin. It takes the holding over, because one that
// nobody holds would keep the original from ever coming back, while a twin sees drift at worst.
func (j *job) recover(state State) {
	if j.predecessor = state.Predecessor; state.ID != "" {
		j.ledger.Recall(state.ID, state.Copies[string(j.ledger.Live().GetUID())])
		return
	}
	for _, h := range slices.Clone(j.ledger.Holdings()) {
		if _, twin := j.engine.ids.Load(h.ID); twin || h.Intent != j.holder.Intent {
			continue
		}
		// Values that are fresh on every run differ from attempt to attempt. Others differ only between resources.
		if j.holder.Version != "" || h.WriteOnly == "" || h.Wrote(j.holder.WriteOnly) {
			j.ledger.Inherit(h.ID, j.holder.ID)
		}
	}
}
