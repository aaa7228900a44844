package apply

import (
	"context"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"terraform-provider-farrier/internal/client/kube"
	"terraform-provider-farrier/internal/engine/managedfields"
)

// changesNothing reports whether an inherited object is as the spec wants it. Its mark and its field ownership can
// then wait for the first real change, since even they would give it a new resourceVersion.
//
// Only the server can tell its own spellings and defaults from other values, so dry runs decide. If one fails, the
// write itself reports what is wrong.
func (w *write) changesNothing(ctx context.Context, live *unstructured.Unstructured) bool {
	if !w.prior.Imported || w.prior.hasRecord() || w.state.hasRecord() && !w.findsItsSecrets(live) {
		return false
	}
	body, applied := sendable(w.spec.Object, w.state.Ref), sendable(w.prior.Applied, w.prior.Ref)
	remaining, ok := withoutDropped(live.Object, applied, body)
	if !ok {
		return false
	}
	// The object may have moved on since it was read, so only the fields in question are compared.
	isAsLive := func(fields map[string]any, result *unstructured.Unstructured) bool {
		at := place{layout: managedfields.LayoutOf(result.Object)}
		return equal(project(fields, result.Object, at), project(fields, live.Object, at))
	}
	if removal := (kube.Change{From: live, To: remaining}); !removal.IsEmpty() {
		result, err := w.client.Change(ctx, removal, w.options(true, false))
		if err != nil || !isAsLive(applied, result) {
			return false
		}
	}
	w.prior.keepComputed(body, w.spec, live)
	result, err := w.client.Apply(ctx, w.named(body), w.options(true, true))
	return err == nil && isAsLive(body, result)
}

// findsItsSecrets reports whether live is a moved Secret that has the write-only values already. Any other kind must
// be told where they are, since its readers take its content for plain.
func (w *write) findsItsSecrets(live *unstructured.Unstructured) bool {
	moved := w.spec.Moved && !w.state.Adopted
	onlyData := len(w.secrets) == 1 && w.secrets["data"] != nil
	return moved && w.state.Ref.IsSecret() && onlyData && isPartOf(w.secrets, live.Object)
}

// leave keeps the object as it is, and only puts its write-only values on record in the companion.
func (w *write) leave(ctx context.Context, live *unstructured.Unstructured) (WriteResult, error) {
	w.state.Imported, w.state.FormerManagers, w.state.Manager = true, w.prior.FormerManagers, w.prior.Manager
	w.state.Restored = w.prior.Restored
	recorded, err := w.recordSecrets(ctx, live)
	if err != nil {
		return WriteResult{}, err
	}
	return w.result(recorded), nil
}

// withoutDropped gives live without the fields that applied has and body lacks. It reports false if body changes a
// value, or drops something from a list.
func withoutDropped(live, applied, body map[string]any) (remaining map[string]any, ok bool) {
	remaining = maps.Clone(live)
	for name, was := range applied {
		wasFields, wasMap := was.(map[string]any)
		fields, isMap := body[name].(map[string]any)
		switch {
		case body[name] == nil:
			delete(remaining, name)
		case wasMap && isMap && mapAt(live, name) != nil:
			if remaining[name], ok = withoutDropped(mapAt(live, name), wasFields, fields); !ok {
				return nil, false
			}
		case !isPartOf(was, body[name]):
			return nil, false
		}
	}
	return remaining, true
}

// isPartOf reports whether whole has every field of part, with the same value.
func isPartOf(part, whole any) bool {
	switch part := part.(type) {
	case map[string]any:
		fields, _ := whole.(map[string]any)
		for name, value := range part {
			if !isPartOf(value, fields[name]) {
				return false
			}
		}
		return true
	case []any:
		entries, _ := whole.([]any)
		return slices.EqualFunc(part, entries, isPartOf)
	}
	return equal(part, whole)
}
