package object

import (
	"cmp"
	"context"
	"fmt"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"terraform-provider-farrier/internal/claim"
	"terraform-provider-farrier/internal/kube"
)

// write is one attempt to make an object what a spec says.
type write struct {
	client *kube.Client
	spec   Spec
	// prior is what was written before, and state what will have been.
	prior, state State
	secrets      map[string]any
	// hide lists the values that no error may quote.
	hide []string
}

// newWrite prepares the write of an object that is ours, or adopted if prior says so.
func newWrite(client *kube.Client, ref kube.Ref, prior State, spec Spec) *write {
	w := &write{client: client, spec: spec, prior: prior, secrets: spec.secrets()}
	w.state = State{
		Ref: ref, UID: prior.UID, Owner: cmp.Or(prior.Owner, spec.Owner), FormerOwner: prior.FormerOwner,
		Manager: cmp.Or(spec.Manager, kube.DefaultFieldManager), Adopted: prior.Adopted,
		Applied: pruned(spec.Object), NoBaseline: spec.NoBaseline, Propagation: prior.Propagation,
		WriteOnly: maskOf(w.secrets), CompanionNamespace: spec.CompanionNamespace,
	}
	// The name of a list entry is in a leaf's path and not in its value, so a message can still point at a field.
	for _, leaf := range claim.Leaves(w.secrets, true) {
		w.hide = kube.AppendStrings(w.hide, leaf.Value)
	}
	if prior.Adopted {
		// Two appliers under one name would erase each other's fields, and the object's owner may be Farrier too.
		w.state.Manager = cmp.Or(spec.Manager, fmt.Sprintf("%s-%.8s", kube.DefaultFieldManager, prior.Owner))
	}
	if prior.hasRecord() {
		w.state.CompanionNamespace = prior.CompanionNamespace
	}
	for _, path := range spec.Computed {
		w.state.Computed = append(w.state.Computed, path.String())
	}
	return w
}

// body gives the plain part of what is applied.
func (w *write) body() *unstructured.Unstructured {
	return w.signed(sendable(w.spec.Object, w.state.Ref))
}

// signed gives body the object's name and, if the object is ours, its mark.
func (w *write) signed(body map[string]any) *unstructured.Unstructured {
	if !w.state.Adopted {
		mark := map[string]any{"annotations": map[string]any{OwnerAnnotation: ownerMark(w.state.Owner)}}
		body["metadata"] = merge(body["metadata"], mark)
	}
	return w.named(body)
}

func (w *write) named(body map[string]any) *unstructured.Unstructured {
	object := &unstructured.Unstructured{Object: body}
	object.SetName(w.state.Ref.Name)
	object.SetNamespace(w.state.Ref.Namespace)
	return object
}

func (w *write) withSecrets(body *unstructured.Unstructured) *unstructured.Unstructured {
	return &unstructured.Unstructured{Object: pruned(merge(body.Object, w.secrets).(map[string]any))}
}

func (w *write) options(dryRun, force bool) kube.WriteOptions {
	return kube.WriteOptions{FieldManager: w.state.Manager, DryRun: dryRun, Force: force, Hide: w.hide}
}

// bodyOver gives all that is applied over live, and whether that has new write-only values. The ledger may be nil if
// there are none, old or new.
func (w *write) bodyOver(live *unstructured.Unstructured, ledger *claim.Ledger) (body *unstructured.Unstructured, rewrite bool, err error) {
	plain := sendable(w.spec.Object, w.state.Ref)
	kept := w.prior.keepComputed(plain, w.spec, live)
	if body = w.signed(plain); kept {
		body.SetResourceVersion(live.GetResourceVersion())
	}
	body.SetUID(live.GetUID())
	w.resetKeptFields(body, live)
	if ledger == nil {
		return body, false, nil
	}
	for _, held := range heldSecrets(ledger, w.state) {
		value, _ := held.Path.Get(live.Object)
		w.hide = kube.AppendStrings(w.hide, value)
	}
	if w.secrets == nil || ledger.Stale(w.holder()) || w.sharesSecrets(ledger) {
		return w.withSecrets(body), true, nil
	}
	return body, false, ledger.Carry(w.state.claimant(), body.Object)
}

// over writes an object that exists, and gives it as it is in the end.
func (w *write) over(ctx context.Context, live *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	live, err := w.takeOver(ctx, live, w.prior.inherits(w.state.Manager), w.prior.inheritedKeys())
	if err != nil {
		return nil, err
	}
	if w.prior.hasRecord() || w.state.hasRecord() {
		return w.overWithRecord(ctx, live)
	}
	body, _, err := w.bodyOver(live, nil)
	if err != nil {
		return nil, err
	}
	return w.apply(ctx, body, live)
}

// result completes the state from the object as the write left it.
func (w *write) result(live *unstructured.Unstructured) Result {
	w.state.UID = live.GetUID()
	w.state.Baseline = w.state.baseline(live)
	return Result{State: w.state, Written: true, Live: live}
}
