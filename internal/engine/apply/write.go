package apply

import (
	"cmp"
	"context"
	"fmt"
	"reflect"
	"regexp"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"terraform-provider-farrier/internal/base/retry"
	"terraform-provider-farrier/internal/client/kube"
	"terraform-provider-farrier/internal/engine/managedfields"
	"terraform-provider-farrier/internal/engine/record"
	"terraform-provider-farrier/internal/run"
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
	// view is set once the write has read the object's record.
	view View
}

// newWrite prepares the write of an object that is ours, or adopted if prior says so.
func newWrite(client *kube.Client, ref kube.Ref, prior State, spec Spec) *write {
	w := &write{client: client, spec: spec, prior: prior, secrets: spec.secrets()}
	w.state = State{
		Ref: ref, UID: prior.UID, Owner: cmp.Or(prior.Owner, spec.Owner), FormerOwner: prior.FormerOwner,
		Manager: cmp.Or(spec.Manager, kube.DefaultFieldManager), Adopted: prior.Adopted,
		Applied: pruned(spec.Object), NoBaseline: spec.NoBaseline,
		WriteOnly: maskOf(w.secrets), CompanionNamespace: spec.CompanionNamespace,
	}
	// The name of a list entry is in a leaf's path and not in its value, so a message can still point at a field.
	for _, leaf := range record.Leaves(w.secrets, true) {
		w.hide = kube.AppendStrings(w.hide, leaf.Value)
	}
	if prior.Adopted {
		w.state.Manager = cmp.Or(spec.Manager, prior.adoptionManager())
	}
	if prior.hasRecord() {
		w.state.CompanionNamespace = prior.CompanionNamespace
	}
	for _, path := range spec.Computed {
		w.state.Computed = append(w.state.Computed, path.String())
	}
	return w
}

var derivedManager = regexp.MustCompile(`^` + kube.DefaultFieldManager + `-[a-z0-9]{8}$`)

// adoptionManager is an adoption's default field manager. Two appliers under one name would erase each other's fields,
// and the object's owner may be Farrier too. One that resumes a killed create keeps the name of that.
func (s State) adoptionManager() string {
	if derivedManager.MatchString(s.Manager) {
		return s.Manager
	}
	return fmt.Sprintf("%s-%.8s", kube.DefaultFieldManager, s.Owner)
}

// body gives the plain part of what is applied.
func (w *write) body() *unstructured.Unstructured {
	return w.signed(sendable(w.spec.Object, w.state.Ref))
}

// signed gives body the object's name and, if the object is ours, its mark.
func (w *write) signed(body map[string]any) *unstructured.Unstructured {
	if !w.state.Adopted {
		body = merge(body, markFor(w.state.Owner)).(map[string]any)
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
	return kube.WriteOptions{FieldManager: w.state.Manager, DryRun: dryRun, Force: force, Sensitive: w.hide}
}

// bodyOver gives all that is applied over live, which is as the resource sees it, and whether that has new write-only
// values.
func (w *write) bodyOver(live *unstructured.Unstructured, ledger *record.Ledger) (body *unstructured.Unstructured, rewrite bool, err error) {
	plain := sendable(w.spec.Object, w.state.Ref)
	w.prior.keepComputed(plain, w.spec, live)
	body = w.signed(plain)
	body.SetUID(live.GetUID())
	w.resetKeptFields(body, live)
	for _, path := range ledger.WriteOnlyPaths() {
		for _, object := range []map[string]any{live.Object, ledger.Object()} {
			value, _ := path.Get(object)
			w.hide = kube.AppendStrings(w.hide, value)
		}
	}
	if w.secrets == nil || ledger.IsWriteOnlyStale(w.holder()) || w.sharesSecrets(ledger) {
		return w.withSecrets(body), true, nil
	}
	return body, false, ledger.CopyWriteOnly(w.state.claimant(), body.Object)
}

// over writes an object that exists, and gives it as it is in the end.
func (w *write) over(ctx context.Context, live *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	live, err := w.takeOver(ctx, live, w.prior.inherits(w.state.Manager, live), w.prior.inheritedKeys())
	if err != nil {
		return nil, err
	}
	ledger, err := w.state.store(w.client).Open(ctx, live, w.scope())
	if err != nil {
		return nil, err
	}
	w.view = View{ledger: ledger, adopted: w.state.Adopted}
	if w.state.Adopted {
		ledger.Inherit(w.state.Owner, w.spec.digest(), run.Resumes)
	}
	basis := live
	body, rewrite, err := w.bodyOver(w.view.own(live), ledger)
	if err != nil {
		return nil, err
	}
	holder, claims := w.holder(), record.Leaves(w.secrets, true)
	holder.KeepWriteOnly = !rewrite
	if holder.KeepWriteOnly && w.prior.WriteOnly != nil {
		w.state.WriteOnly = w.prior.WriteOnly
	}

	var expected map[string]any
	if w.state.Adopted {
		expected, claims, err = w.dryRunAdoption(ctx, body, ledger, rewrite)
	} else {
		err = w.keepPatches(ctx, body, claims)
	}
	if err != nil {
		return nil, err
	}
	live, err = ledger.RecordWrite(ctx, holder, claims, expected, func(live *unstructured.Unstructured) (*unstructured.Unstructured, error) {
		return w.applyUnlessChanged(ctx, body, basis, live)
	})
	w.noteRevision(ledger)
	w.state.RecordStored = w.state.Adopted && ledger.Stored(holder.ID)
	return live, err
}

// keepPatches changes an owner's body so that it leaves the patches on the object in place.
func (w *write) keepPatches(ctx context.Context, body *unstructured.Unstructured, claims []record.Claim) error {
	ledger := w.view.ledger
	if !ledger.IsPatched() {
		return nil
	}
	// Only the server knows which lists it replaces whole, and so which patches the body would undo.
	result, refusal := w.client.Apply(ctx, body, w.options(true, true))
	if isInvalid(refusal) && w.isValid(ctx) {
		// It fits once the patches are in it, or the write makes way for it, or says why it cannot.
		result = &unstructured.Unstructured{Object: merge(w.view.own(ledger.Live()).Object, body.DeepCopy().Object).(map[string]any)}
	} else if refusal != nil {
		return refusal
	}
	patched := body.DeepCopy()
	if err := ledger.KeepPatches(w.holder(), claims, patched.Object, result.Object); err != nil || equal(patched, body) {
		return err
	}
	_, err := w.client.Apply(ctx, patched, w.options(true, true))
	if isInvalid(err) && refusal == nil {
		return nil // A patch no longer fits what the owner wants. It gives way, and shows that as its own drift.
	}
	body.Object = patched.Object
	return nil
}

// applyUnlessChanged applies a body that was worked out from basis, unless someone has since changed one of its fields.
// live is the object once the record has been written, and that must not have changed either.
func (w *write) applyUnlessChanged(ctx context.Context, body, basis, live *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	// Writing the record may make or remove a map, so only values count.
	values := func(object *unstructured.Unstructured) []record.Claim {
		projected, _ := project(body.Object, object.Object, place{layout: managedfields.LayoutOf(basis.Object)}).(map[string]any)
		return slices.DeleteFunc(record.Leaves(projected, false), func(leaf record.Claim) bool { return leaf.Op != record.Equal })
	}
	isChanged := func(now *unstructured.Unstructured) bool {
		return now != basis && !reflect.DeepEqual(values(basis), values(now))
	}
	if isChanged(live) {
		return nil, retry.Later(fmt.Errorf("cluster %q: %s keeps changing", w.client.Name(), w.state.Ref))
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

// result completes the state from the object as the write left it.
func (w *write) result(live *unstructured.Unstructured) WriteResult {
	w.state.UID = live.GetUID()
	if !w.view.hasPatchedSecrets() {
		w.state.Baseline = w.state.baseline(w.view.own(live))
	} else if visible, err := w.view.Redacted(live, func() map[string]any { return w.state.Applied }); err == nil {
		// What a patch's write-only value covers counts as stored as it was sent, for when the patch is gone.
		w.state.Baseline = w.state.baseline(&unstructured.Unstructured{Object: visible})
	}
	return WriteResult{State: w.state, Written: true, Live: live, View: w.view}
}
