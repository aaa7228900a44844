package object

import (
	"context"
	"fmt"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"terraform-provider-farrier/internal/claim"
	"terraform-provider-farrier/internal/failure"
	"terraform-provider-farrier/internal/kube"
)

// Delete deletes the state's object and waits until it is gone. An adopted object stays, and gets back what it had.
// An object that is gone already is no error.
func (e *Engine) Delete(ctx context.Context, client *kube.Client, state State) error {
	_, err := e.Destroy(ctx, client, state)
	return err
}

// Destroy is Delete, and also warns if an adopted object could not get everything back.
func (e *Engine) Destroy(ctx context.Context, client *kube.Client, state State) (warning string, err error) {
	var left *unstructured.Unstructured
	attempts := 0
	err = e.leave(ctx, client, state, func() (err error) {
		var lost bool
		left, lost, err = remove(ctx, client, state)
		// A later attempt misses what an earlier one has removed.
		if attempts++; lost && attempts == 1 {
			warning = fmt.Sprintf("On cluster %q, the record of what %s held before it was adopted is lost, wholly or in part. "+
				"The values that it does not cover stay as they are.", client.Name(), state.Ref)
		}
		return err
	})
	if err != nil || left == nil {
		return warning, err
	}
	return warning, awaitGone(ctx, client, left)
}

func awaitGone(ctx context.Context, client *kube.Client, left *unstructured.Unstructured) error {
	uid := left.GetUID()
	_, err := client.Await(ctx, kube.RefOf(left), func(live *unstructured.Unstructured) (bool, error) {
		if live != nil {
			left = live
		}
		return live == nil || live.GetUID() != uid, nil
	})
	if err != nil && ctx.Err() != nil {
		return fmt.Errorf("%w. It is still being deleted%s", err, heldBy(left))
	}
	return err
}

// Release ends the state's hold on its object, and leaves all values as they are.
func (e *Engine) Release(ctx context.Context, client *kube.Client, state State) error {
	if !state.hasRecord() && !state.Unverified {
		return nil
	}
	return e.leave(ctx, client, state, func() error {
		state, ledger, err := state.open(ctx, client)
		if err != nil {
			return err
		}
		return ledger.Forget(ctx, state.claimant())
	})
}

// leave runs the last step of a tenure, unless a create of this run has taken that tenure over, as happens when a
// resource gets a new address or create_before_destroy replaces it under the same name.
func (e *Engine) leave(ctx context.Context, client *kube.Client, state State, step func() error) error {
	return failure.Unless(persist(ctx, func() error {
		defer e.lock(client, state.Ref)()
		if resumed, _ := e.created.Load(state.tenure()); resumed == true {
			return nil
		}
		e.created.Delete(state.tenure())
		return step()
	}), failure.Gone)
}

// remove gives the object if it lingers, and reports whether the record of an adoption was lost.
func remove(ctx context.Context, client *kube.Client, state State) (left *unstructured.Unstructured, lost bool, err error) {
	if !state.hasRecord() && !state.Unverified {
		if left, err = state.delete(ctx, client); !apierrors.IsConflict(err) && !kube.IsNotServed(err) {
			return left, false, err
		}
	}

	state, ledger, err := state.open(ctx, client)
	if err != nil {
		return nil, false, err
	}
	if state.Adopted {
		lost = state.Recorded && !ledger.Complete(state.claimant())
		return nil, lost, ledger.Revert(ctx, state.claimant())
	}
	// The garbage collector would remove the companion too, but only some time after destroy has returned.
	if err := ledger.Discard(ctx, state.claimant()); err != nil {
		return nil, false, err
	}
	state.Ref = kube.RefOf(ledger.Live())
	left, err = state.delete(ctx, client)
	return left, false, err
}

func (s State) open(ctx context.Context, client *kube.Client) (State, *claim.Ledger, error) {
	live, err := s.find(ctx, client, client.Get)
	if err != nil {
		return s, nil, err
	}
	// The owner annotation is not enough to delete by: a successor that this very resource made has it too.
	if s.UID != "" && s.UID != live.GetUID() {
		return s, nil, failure.New(failure.Gone, "cluster %q: %s was deleted and made again", client.Name(), s.Ref)
	}
	ledger, err := s.store(client).Open(ctx, live, claim.CompanionIfAllowed)
	return s.verified(live), ledger, err
}

func (s State) delete(ctx context.Context, client *kube.Client) (*unstructured.Unstructured, error) {
	options := kube.OnlyUID(s.UID)
	if s.Propagation != "" {
		options.PropagationPolicy = &s.Propagation
	}
	return client.Delete(ctx, s.Ref, options)
}

// heldBy continues a sentence about an object that is being deleted.
func heldBy(live *unstructured.Unstructured) string {
	finalizers, _, _ := unstructured.NestedStringSlice(live.Object, "spec", "finalizers")
	if finalizers = append(live.GetFinalizers(), finalizers...); len(finalizers) == 0 {
		return ""
	}
	text := ", held by the finalizers " + strings.Join(finalizers, ", ") + "; check that their controllers are running"
	if live.GetKind() == "Namespace" {
		conditions, _, _ := unstructured.NestedSlice(live.Object, "status", "conditions")
		for _, entry := range conditions {
			if condition, _ := entry.(map[string]any); condition["status"] == "True" {
				text += fmt.Sprintf(". %v", condition["message"])
			}
		}
	}
	return text
}
