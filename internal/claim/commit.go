package claim

import (
	"context"
	"maps"
	"reflect"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"terraform-provider-farrier/internal/failure"
	"terraform-provider-farrier/internal/kube"
)

// DryRun gives Object as the server would store it.
func (e *Edit) DryRun(ctx context.Context) (map[string]any, error) {
	changes := difference(e.before, e.Object)
	if len(changes) == 0 {
		return e.Object, nil
	}
	reply, err := e.send(ctx, changes, kube.WriteOptions{Subresource: e.holder.Subresource, DryRun: true})
	switch {
	case err != nil:
		return nil, err
	case reply.GetKind() != e.ledger.live.GetKind():
		return e.Object, nil
	}
	return annotated(reply.Object, ""), nil
}

// Commit writes Object and its record, and gives the object as it is in the end. expected is DryRun's result, or
// Object where the server is known not to respell it; if it proves wrong, the record is corrected.
func (e *Edit) Commit(ctx context.Context, expected map[string]any) (*unstructured.Unstructured, error) {
	return e.commit(ctx, expected, nil)
}

// commit keeps one rule: at every moment the record knows the original of whatever the object may hold of ours. So a
// claim is put on record before or with its value, and taken off only after value and ownership are back.
func (e *Edit) commit(ctx context.Context, expected map[string]any, write Write) (*unstructured.Unstructured, error) {
	l := e.ledger
	next, err := e.record(expected)
	if err != nil {
		return nil, err
	}
	annotation, companion := next.split()
	oldAnnotation, oldCompanion := l.annotation, l.companion

	if changed := !reflect.DeepEqual(e.before, e.Object); changed || write != nil {
		if write != nil || e.ownershipMoves() {
			annotation = annotation.bridge(oldAnnotation, write != nil)
		}
		if err := l.saveCompanion(ctx, companion.bridge(oldCompanion, true)); err != nil {
			return nil, err
		}
		if err := e.change(ctx, annotation, write); err != nil {
			e.retract(ctx, err, next, oldAnnotation, oldCompanion)
			return nil, err
		}
		if settled, err := e.record(l.object); err == nil {
			next = settled
		}
		annotation, companion = next.split()
	} else if err := l.saveCompanion(ctx, companion.union(oldCompanion)); err != nil {
		return nil, err
	}

	// Ownership needs a request of its own: the fields that a request changes always go to its manager.
	object := l.object
	if old := e.was.find(e.holder.ID); e.ownershipMoves() && len(managers(object)) > 0 {
		metadata, _ := object["metadata"].(map[string]any)
		object, metadata = maps.Clone(object), maps.Clone(metadata)
		object["metadata"], metadata["managedFields"] = metadata, old.handBack(l.object, e.returning(), e.leaving())
	}
	if err := e.save(ctx, object, annotation); err != nil {
		return nil, err
	}
	if err := l.saveCompanion(ctx, companion); err != nil {
		return nil, err
	}
	return l.live, nil
}

// returning are the restored claims that no new claim replaces.
func (e *Edit) returning() []Held {
	return slices.DeleteFunc(slices.Clone(e.restored), func(c Held) bool {
		return slices.ContainsFunc(e.claims, func(next Claim) bool { return next.Op != Present && next.Path.Contains(c.Path) })
	})
}

func (e *Edit) ownershipMoves() bool {
	old := e.was.find(e.holder.ID)
	if e.leaving() && old != nil && old.IsAdoption() && !e.keepsValues {
		return true // Its entry in managedFields goes, even if another adopter keeps every value in place.
	}
	return slices.ContainsFunc(e.returning(), func(c Held) bool { return old.Applies || len(c.Original) > 0 || len(c.Owners) > 0 })
}

// change makes the write that the edit is for.
func (e *Edit) change(ctx context.Context, annotation record, write Write) error {
	l := e.ledger
	if e.holder.Subresource == "" {
		if err := e.save(ctx, e.Object, annotation); err != nil || write == nil {
			return err
		}
	} else {
		write = func(string) (*unstructured.Unstructured, error) {
			return e.send(ctx, difference(l.object, e.Object), kube.WriteOptions{Subresource: e.holder.Subresource})
		}
	}
	reply, err := write(l.live.GetResourceVersion())
	if err == nil && reply.GetKind() != l.live.GetKind() {
		reply, err = l.store.Client.Get(ctx, kube.RefOf(l.live))
	}
	if err != nil {
		return err
	}
	return l.see(reply)
}

// save makes the live object the given one with the given record, unless it is already.
func (e *Edit) save(ctx context.Context, object map[string]any, annotation record) error {
	l := e.ledger
	changes := difference(l.live.Object, annotated(object, annotation.encode(string(l.live.GetUID()))))
	if len(changes) == 0 {
		return nil
	}
	reply, err := e.send(ctx, changes, kube.WriteOptions{})
	if err != nil {
		return err
	}
	return l.see(reply)
}

// send guards a merge patch with the resourceVersion, so that the lists in it lose nobody's concurrent write.
func (e *Edit) send(ctx context.Context, changes map[string]any, options kube.WriteOptions) (*unstructured.Unstructured, error) {
	live := e.ledger.live
	metadata, _ := changes["metadata"].(map[string]any)
	if metadata == nil {
		metadata = map[string]any{}
		changes["metadata"] = metadata
	}
	metadata["resourceVersion"] = live.GetResourceVersion()

	options.FieldManager = e.holder.Manager
	for _, c := range e.claims {
		if c.Secret {
			options.Hide = kube.AppendStrings(options.Hide, c.Value)
		}
	}
	for _, h := range e.was {
		for _, c := range h.Claims {
			if c.Hidden {
				value, _ := c.Path.Get(e.before)
				options.Hide = kube.AppendStrings(kube.AppendStrings(options.Hide, value), c.Original)
			}
		}
	}
	if kube.RefOf(live).IsSecret() {
		options.Hide = kube.AppendStrings(options.Hide, live.Object["data"])
	}
	return e.ledger.store.Client.Patch(ctx, kube.RefOf(live), types.MergePatchType, canonical(changes), options)
}

// retract takes back what was put on record for a write that the server refused. Otherwise the next attempt would
// trust an original that may have changed since. A refusal can also answer the repeat of a write whose reply was
// lost, so the object has the last word. Where this fails, the record only knows too much, which is safe.
func (e *Edit) retract(ctx context.Context, cause error, next, annotation, companion record) {
	l := e.ledger
	uid, ours := l.live.GetUID(), next.find(e.holder.ID)
	if ours == nil || failure.Is(cause, failure.Unreachable) || failure.Of(cause).Transient || apierrors.IsNotFound(cause) ||
		reflect.DeepEqual(annotation, l.annotation) && reflect.DeepEqual(companion, l.companion) {
		return
	}
	wroteAnnotation := !reflect.DeepEqual(annotation, l.annotation)
	written := l.annotation
	live, err := l.store.Client.Get(ctx, kube.RefOf(l.live))
	if err != nil || live.GetUID() != uid || l.see(live) != nil ||
		slices.ContainsFunc(ours.Claims, func(c Held) bool { return ours.holds(c, l.object) && !ours.holds(c, e.before) }) {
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
	for _, h := range r {
		bridged := *h
		bridged.Claims = slices.Clone(h.Claims)
		for i, c := range h.Claims {
			if was := old.find(h.ID).claim(c.Path); early && was != nil {
				if bridged.Claims[i].Previous = was.Previous; was.Written != c.Written {
					bridged.Claims[i].Previous = append(slices.Clip(was.Previous), was.Written)
				}
			}
		}
		if was := old.find(h.ID); was != nil && h.Salt == "" {
			bridged.Salt = was.Salt
		}
		r = r.with(&bridged)
	}
	return r.union(old)
}

// difference is the merge patch that turns from into to. It shares no map with either.
func difference(from, to map[string]any) map[string]any {
	changes := map[string]any{}
	for name := range from {
		if _, kept := to[name]; !kept {
			changes[name] = nil
		}
	}
	for name, value := range to {
		was, existed := from[name]
		wasFields, wasMap := was.(map[string]any)
		if fields, isMap := value.(map[string]any); isMap {
			if nested := difference(wasFields, fields); len(nested) > 0 || !wasMap {
				changes[name] = nested
			}
		} else if !existed || !reflect.DeepEqual(was, value) {
			changes[name] = value
		}
	}
	return changes
}
