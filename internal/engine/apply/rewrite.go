package apply

import (
	"context"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"terraform-provider-farrier/internal/client/kube"
	objectpath "terraform-provider-farrier/internal/engine/path"
	"terraform-provider-farrier/internal/engine/record"
	"terraform-provider-farrier/internal/run"
)

// A server-side apply does not suit every object. It replaces a list without keys whole, cannot store a null, leaves
// what another manager also owns, and needs dry runs that some webhooks misjudge. The owner of such an object merges by
// itself, and a rewrite stores the result. The mark, the record and the patches on top are kept as in any other write.

// Revised is an object as its owner wants it.
type Revised struct {
	// Spec has the owner's plain and write-only values, for the record.
	Spec
	// Whole is ReadResult.Unpatched with the owner's changes. Of its metadata, only labels and annotations count.
	Whole map[string]any
}

// Unpatched gives a copy of the object as its owner has it: with write-only values, and without patches and the record.
func (r ReadResult) Unpatched() map[string]any {
	object := r.View.object(r.Live).DeepCopy().Object
	delete(mapAt(object, "metadata", "annotations"), record.Annotation)
	return object
}

// NeedsRewrite reports whether Rewrite would change the object or its record.
func (r ReadResult) NeedsRewrite(ctx context.Context, revised Revised) (bool, error) {
	hasWriteOnly := revised.writeOnlyValues() != nil
	switch {
	case !equal(writablePart(r.Unpatched()), writablePart(revised.Whole)), hasWriteOnly != (r.State.WriteOnly != nil):
		return true, nil
	case r.setsKeptPath(revised):
		return true, nil
	case !hasWriteOnly:
		return r.View.ledger.Entry(OwnerEntryID) != nil, nil // An import has found the values of an earlier owner.
	}
	err := r.View.ledger.ReadCompanion(ctx, record.WithCompanion)
	owner := newWrite(nil, r.State.Ref, r.State, revised.Spec).recordOwner()
	return r.View.ledger.IsWriteOnlyStale(owner) || r.View.ledger.IsOnlyAnnounced(), err
}

// setsKeptPath reports whether a plain value lies where the record says that a write-only one was left behind. Until a
// write has told it otherwise, no refresh could read that value.
func (r ReadResult) setsKeptPath(revised Revised) bool {
	return slices.ContainsFunc(r.View.ledger.KeptPaths(), func(path objectpath.Path) bool {
		plain, isSet := path.Get(revised.Object)
		return isSet && !objectpath.HasMaps(plain)
	})
}

// writablePart gives what a rewrite can change, apart from the record.
func writablePart(object map[string]any) map[string]any {
	whole := &unstructured.Unstructured{Object: object}
	annotations := whole.GetAnnotations()
	delete(annotations, record.Annotation)
	part := &unstructured.Unstructured{Object: contentOf(whole)}
	if len(annotations) > 0 {
		part.SetAnnotations(annotations)
	}
	if labels := whole.GetLabels(); len(labels) > 0 {
		part.SetLabels(labels)
	}
	return part.Object
}

// Rewrite makes the state's object what revise makes of it, which is asked again whenever the object has changed
// meanwhile. If there is no difference it writes nothing, not even the mark of an imported object. The failure is Gone
// if the object is.
func Rewrite(ctx context.Context, client *kube.Client, state State, revise func(ReadResult) (Revised, error)) (result WriteResult, err error) {
	err = edit(ctx, client, state.Ref, func() error {
		seen, err := readAfresh(ctx, client, state)
		if err != nil {
			return err
		}
		revised, err := revise(seen)
		if err != nil {
			return err
		}
		isNeeded, err := seen.NeedsRewrite(ctx, revised)
		if err != nil || !isNeeded {
			result = WriteResult{State: seen.State, Live: seen.Live, View: seen.View}
			return err
		}
		w := newWrite(client, seen.State.Ref, seen.State, revised.Spec)
		w.view = seen.View
		result, err = w.rewrite(ctx, seen.Live, revised.Whole)
		return err
	})
	return result, err
}

// readAfresh is Read past the cache, for a state without a baseline.
func readAfresh(ctx context.Context, client *kube.Client, state State) (ReadResult, error) {
	live, err := state.find(ctx, client, client.Get)
	if err != nil {
		return ReadResult{}, err
	}
	seen := ReadResult{State: state.resolved(live), Live: live}
	seen.View, err = OpenView(ctx, client, seen.State, live)
	if err != nil || state.WriteOnly == nil {
		return seen, err
	}
	err = seen.View.ledger.ReadCompanion(ctx, record.WithCompanion)
	seen.Drift = writeOnlyDrift(seen.View.ledger, seen.State)
	return seen, err
}

func (w *write) rewrite(ctx context.Context, live *unstructured.Unstructured, whole map[string]any) (WriteResult, error) {
	if err := w.openRecord(ctx, live); err != nil {
		return WriteResult{}, err
	}
	ledger, owner, claims := w.view.ledger, w.recordOwner(), w.writeOnlyClaims()
	owner.KeepWriteOnly = w.writeOnly != nil && !ledger.IsWriteOnlyStale(owner)
	w.sensitive = append(w.sensitive, ledger.SensitiveValues(live.Object)...)

	unpatched := merge(whole, markFor(w.state.Owner))
	body := runtime.DeepCopyJSON(unpatched)
	if err := ledger.KeepPatches(owner, claims, body, unpatched); err != nil {
		return WriteResult{}, err
	}
	written, err := ledger.RecordWrite(ctx, owner, claims, body, func(recorded *unstructured.Unstructured) (*unstructured.Unstructured, error) {
		return w.putUnlessChanged(ctx, writablePart(body), live, recorded)
	})
	if err != nil {
		return WriteResult{}, err
	}
	w.noteRevision(ledger)
	return w.result(written), nil
}

// putAttempts is how often a put goes on after conflicts that were only about the object's status.
const putAttempts = 4

// putUnlessChanged gives live the part that was worked out from basis, unless someone has since changed that part.
func (w *write) putUnlessChanged(ctx context.Context, part map[string]any, basis, live *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	recorded := live.GetAnnotations()[record.Annotation]
	for range putAttempts {
		isSame := live.GetUID() == basis.GetUID() && live.GetAnnotations()[record.Annotation] == recorded
		if !isSame || !equal(writablePart(live.Object), writablePart(basis.Object)) {
			break
		}
		if equal(writablePart(live.Object), part) {
			return live, nil
		}
		reply, err := w.client.Update(ctx, withWritablePart(live, part), w.options(false, false))
		if !run.LostRace(err) {
			return reply, err
		}
		live, err = w.client.Get(ctx, w.state.Ref)
		if err != nil {
			return nil, err
		}
	}
	return nil, w.retryChanged()
}

func withWritablePart(live *unstructured.Unstructured, part map[string]any) *unstructured.Unstructured {
	object, wanted := live.DeepCopy(), &unstructured.Unstructured{Object: part}
	for name := range contentOf(live) {
		delete(object.Object, name)
	}
	maps.Copy(object.Object, contentOf(wanted))
	annotations := wanted.GetAnnotations() // It has the mark, so it is not nil.
	if recorded, ok := live.GetAnnotations()[record.Annotation]; ok {
		annotations[record.Annotation] = recorded
	}
	object.SetAnnotations(annotations)
	object.SetLabels(wanted.GetLabels())
	object.SetManagedFields(nil)
	return object
}
