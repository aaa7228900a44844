package kube

import (
	"context"
	"encoding/json"
	"maps"
	"reflect"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
)

// Change is a read-modify-write: an object as it was read, and what it is to become.
type Change struct {
	From *unstructured.Unstructured
	To   map[string]any
	// Preconditions are the paths of further fields that must still be as in From, because To was computed from them.
	Preconditions [][]string
}

func (c Change) IsEmpty() bool { return len(mergePatch(c.From.Object, c.To)) == 0 }

// Change writes a change. It fails with a Conflict if someone has meanwhile changed a field that it writes, or one of
// its preconditions.
//
// It first sends a merge patch with the resourceVersion. That never succeeds on an object which others write to faster
// than a request travels, so after a conflict it sends a JSON patch that tests the fields themselves. A Secret
// that the user may update and not patch is put whole.
func (c *Client) Change(ctx context.Context, change Change, options WriteOptions) (*unstructured.Unstructured, error) {
	ref, patch := RefOf(change.From), mergePatch(change.From.Object, change.To)
	if ref.IsSecret() {
		options.Sensitive = slices.Concat(options.Sensitive, secretValues(change.From.Object), secretValues(change.To))
	}
	if !options.DryRun {
		metadata := map[string]any{"resourceVersion": change.From.GetResourceVersion()}
		changed, _ := patch["metadata"].(map[string]any)
		maps.Copy(metadata, changed)
		patch["metadata"] = metadata
	}
	body, _ := json.Marshal(patch) // Plain values always encode.
	reply, mergeErr := c.Patch(ctx, ref, types.MergePatchType, body, options)
	if apierrors.IsForbidden(mergeErr) && c.IsSecretByName(ctx, ref) {
		whole := &unstructured.Unstructured{Object: runtime.DeepCopyJSON(change.To)}
		whole.SetResourceVersion(change.From.GetResourceVersion())
		return c.Update(ctx, whole, options)
	}
	if !apierrors.IsConflict(mergeErr) {
		return reply, mergeErr
	}
	body, _ = json.Marshal(change.testedPatch())
	reply, err := c.Patch(ctx, ref, types.JSONPatchType, body, options)
	testFailed := apierrors.IsInvalid(err) && len(Causes(err)) == 0
	if testFailed || apierrors.IsRequestEntityTooLargeError(err) {
		return nil, mergeErr
	}
	return reply, err
}

// mergePatch computes the JSON merge patch between two objects. It shares no map with either.
func mergePatch(from, to map[string]any) map[string]any {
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
			if nested := mergePatch(wasFields, fields); len(nested) > 0 || !wasMap {
				changes[name] = nested
			}
		} else if !existed || !reflect.DeepEqual(was, value) {
			changes[name] = value
		}
	}
	return changes
}
