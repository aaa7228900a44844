package record

import (
	"cmp"
	"context"
	"reflect"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"terraform-provider-farrier/internal/base/failure"
	"terraform-provider-farrier/internal/client/kube"
	objectpath "terraform-provider-farrier/internal/engine/path"
)

// DryRun gives Object as the server would store it.
func (e *Edit) DryRun(ctx context.Context) (map[string]any, error) {
	change := e.changeTo(e.Object)
	if change.IsEmpty() {
		return e.Object, nil
	}
	reply, err := e.send(ctx, change, kube.WriteOptions{Subresource: e.owner.Subresource, DryRun: true})
	switch {
	case err != nil:
		return nil, err
	case reply.GetKind() != e.ledger.live.GetKind():
		return e.Object, nil
	}
	return annotated(reply.Object, ""), nil
}

// Commit writes Object and its record. expected is DryRun's result, or Object where the server is known to store it as
// sent; if it proves wrong, the record is corrected.
func (e *Edit) Commit(ctx context.Context, expected map[string]any) error {
	return e.commit(ctx, expected, nil)
}

// commit keeps one rule: at every moment the record knows the original of whatever the object may hold of ours. So a
// claim is put on record before or with its value, and taken off only after its value and its field managers are back.
func (e *Edit) commit(ctx context.Context, expected map[string]any, write Write) error {
	l := e.ledger
	next, err := e.record(expected)
	if err != nil {
		return err
	}
	annotation, companion := next.split()
	oldAnnotation, oldCompanion := l.annotation, l.companion

	if write != nil || !reflect.DeepEqual(e.before, e.Object) {
		if write != nil || e.ownershipMoves() {
			annotation = annotation.bridge(oldAnnotation, write != nil)
		}
		if err := l.saveCompanion(ctx, companion.bridge(oldCompanion, true)); err != nil {
			return err
		}
		if err := e.change(ctx, annotation, write); err != nil {
			e.retract(ctx, err, next, oldAnnotation, oldCompanion)
			return err
		}
		// The server may have stored other values than expected.
		if actual, err := e.record(l.object); err == nil {
			next = actual
		}
		annotation, companion = next.split()
	} else if err := l.saveCompanion(ctx, companion.union(oldCompanion)); err != nil {
		return err
	}

	// managedFields need a request of their own, since the fields that a request changes always go to its manager.
	settled := e.settleOwnership(l.object, next)
	e.owner.Manager = e.lastWriter(annotation)
	if err := e.save(ctx, settled, annotation); err != nil {
		return err
	}
	return l.saveCompanion(ctx, companion)
}

// lastWriter gives the manager that is left owning the annotation. An adoption that leaves must not be it, since no
// later write comes under its name to clear its entry.
func (e *Edit) lastWriter(annotation record) string {
	staying := slices.IndexFunc(annotation, (*Entry).IsAdoption)
	if e.adoptionLeaves() && staying >= 0 {
		return annotation[staying].Manager
	}
	return e.owner.Manager
}

// change writes the values and the annotation: in one request, or the annotation first if the values take another.
func (e *Edit) change(ctx context.Context, annotation record, write Write) error {
	l := e.ledger
	object := e.Object
	if e.owner.Subresource != "" {
		object = l.object
		write = func(*unstructured.Unstructured) (*unstructured.Unstructured, error) {
			return e.send(ctx, e.changeTo(e.Object), kube.WriteOptions{Subresource: e.owner.Subresource})
		}
	}
	if err := e.save(ctx, object, annotation, e.claimedFields()...); err != nil || write == nil {
		return err
	}
	reply, err := write(l.live)
	if err == nil && reply.GetKind() != l.live.GetKind() {
		reply, err = l.store.Client.Get(ctx, kube.RefOf(l.live))
	}
	if err != nil {
		return err
	}
	return l.setLive(reply)
}

// save makes the live object the given one with the given record, unless it is already.
func (e *Edit) save(ctx context.Context, object map[string]any, annotation record, preconditions ...[]string) error {
	l := e.ledger
	change := kube.Change{From: l.live, To: annotation.writeTo(object, e.header(annotation))}
	if change.IsEmpty() {
		return nil
	}
	change.Preconditions = append(preconditions, fieldsOf(annotationPath))
	reply, err := e.send(ctx, change, kube.WriteOptions{})
	if err != nil {
		return err
	}
	return l.setLive(reply)
}

// header is that of the annotation once it holds r. An annotation that holds r already stays as it is.
func (e *Edit) header(r record) header {
	l := e.ledger
	head := l.header
	if head.UID == string(l.live.GetUID()) && r.encode(head) == l.live.GetAnnotations()[Annotation] {
		return head
	}
	head.UID, head.Object, head.Writer = string(l.live.GetUID()), kube.RefOf(l.live).Qualified(), ""
	if e.owner.Manager != kube.DefaultFieldManager {
		head.Writer = e.owner.Manager
	}
	return head
}

// changeTo is the change that makes the values of object true, and leaves the record as it is.
func (e *Edit) changeTo(object map[string]any) kube.Change {
	version := objectpath.Fields("metadata", "resourceVersion")
	from := version.With(e.before, e.ledger.live.GetResourceVersion())
	to := version.With(object, e.ledger.live.GetResourceVersion())
	return kube.Change{From: &unstructured.Unstructured{Object: from}, To: to, Preconditions: e.claimedFields()}
}

// claimedFields names each claim's value, or the list or string that it is in. The originals were taken from those, so a
// write must fail if one has changed.
func (e *Edit) claimedFields() (fields [][]string) {
	for _, c := range e.claims {
		if c.Op != Present {
			fields = append(fields, fieldsOf(c.Path))
		}
	}
	for _, path := range e.owner.Reads {
		fields = append(fields, fieldsOf(path))
	}
	return fields
}

// fieldsOf gives the names with which a path starts.
func fieldsOf(path objectpath.Path) (names []string) {
	for _, step := range path {
		if step.Kind != objectpath.FieldStep {
			break
		}
		names = append(names, step.Name)
	}
	return names
}

func (e *Edit) send(ctx context.Context, change kube.Change, options kube.WriteOptions) (*unstructured.Unstructured, error) {
	options.FieldManager, options.Sensitive = e.owner.Manager, e.sensitiveValues(change.To)
	if options.DryRun && slices.ContainsFunc(e.was, func(entry *Entry) bool { return entry.Enforced }) {
		// A policy overrules a manager that is not on record yet, which would hide a conflict with its patch.
		options.FieldManager = kube.DefaultFieldManager
	}
	return e.ledger.store.Client.Change(ctx, change, options)
}

// retract takes back what was put on record for a write that the server refused. Otherwise the next attempt would
// trust an original that may have changed since. A refusal can also answer the repeat of a write whose reply was
// lost, so the object has the last word. Where this fails, the record only knows too much, which is safe.
func (e *Edit) retract(ctx context.Context, cause error, next, annotation, companion record) {
	l := e.ledger
	uid, ours := l.live.GetUID(), next.find(e.owner.ID)
	if ours == nil && e.owner.NoUndo {
		ours = &Entry{} // A creator without claims has still changed the originals of others.
	}
	refused := !failure.Is(cause, failure.Unreachable) && !failure.Of(cause).Transient && !apierrors.IsNotFound(cause)
	unchanged := reflect.DeepEqual(annotation, l.annotation) && reflect.DeepEqual(companion, l.companion)
	if ours == nil || !refused || unchanged {
		return
	}
	wroteAnnotation := !reflect.DeepEqual(annotation, l.annotation)
	written := l.annotation
	live, err := l.store.Client.Get(ctx, kube.RefOf(l.live))
	if err != nil || live.GetUID() != uid || l.setLive(live) != nil {
		return
	}
	before := objectpath.NewReader(e.before)
	landed := func(c RecordedClaim) bool { return ours.holds(c, l.values) && !ours.holds(c, before) }
	if slices.ContainsFunc(ours.Claims, landed) {
		return
	}
	if wroteAnnotation && reflect.DeepEqual(written, l.annotation) {
		_ = e.save(ctx, l.object, annotation)
	}
	_ = l.saveCompanion(ctx, companion)
}

// bridge is r with all that old knows, for the time during which the object may be in either state. With early, r is
// stored before the object changes, so the values of old must still be recognised as ours.
func (r record) bridge(old record, early bool) record {
	for _, entry := range r {
		was := old.find(entry.ID)
		if was == nil {
			continue
		}
		bridged, oldClaims := entry.clone(), indexClaims(was.Claims)
		bridged.Salt = cmp.Or(entry.Salt, was.Salt)
		for i, c := range entry.Claims {
			previous := oldClaims.First(c.Path)
			if !early || previous == nil {
				continue
			}
			bridged.Claims[i].PreviousDigests = previous.PreviousDigests
			if previous.Digest != c.Digest {
				bridged.Claims[i].PreviousDigests = append(slices.Clip(previous.PreviousDigests), previous.Digest)
			}
		}
		r = r.with(bridged)
	}
	return r.union(old)
}
