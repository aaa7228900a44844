package apply

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"terraform-provider-farrier/internal/client/kube"
	"terraform-provider-farrier/internal/engine/managedfields"
	objectpath "terraform-provider-farrier/internal/engine/path"
)

// Server-side apply keeps all that others own, even a value beside our valueFrom, or the timeout of a probe that we
// remove. Such fields are evicted: they become ours, which changes only managedFields, and the apply then prunes them.

// interimManager owns what a direct write has changed, until the apply that follows it.
const interimManager = "farrier-interim"

// isInvalid reports whether the server's own validation refused an object.
func isInvalid(err error) bool { return apierrors.IsInvalid(err) && isFinal(err) }

// needsDirectWrite reports whether an apply would leave a null for an emptied map or list. The server does so for every
// kind, but only a custom resource can tell.
func (o *overlay) needsDirectWrite() bool { return len(o.emptied) > 0 && isCustom(o.w.state.Ref) }

// applyFallsShort reports whether the result would be wrong even if the server accepted it.
func (o *overlay) applyFallsShort() bool { return len(o.remnants) > 0 || o.needsDirectWrite() }

// evictions finds by dry runs the fields that must go for body to be applied as it is meant. refusal is the server's
// answer to the apply alone, and may be nil. It is also the error if no eviction helps.
func (w *write) evictions(ctx context.Context, body, live *unstructured.Unstructured, refusal error, mayEvict func(objectpath.Path) bool) ([]objectpath.Path, error) {
	plain := w.overlay(body, live, nil)
	rivals := slices.DeleteFunc(plain.rivals, func(path objectpath.Path) bool { return !mayEvict(path) })
	evicted := slices.DeleteFunc(slices.Clone(plain.remnants), func(path objectpath.Path) bool { return !mayEvict(path) })
	mayBeClash := refusal != nil && len(rivals) > 0 && !says(refusal, "immutable")
	if !mayBeClash && !plain.applyFallsShort() {
		return nil, refusal
	}
	try := func(evicted []objectpath.Path) error {
		_, err := w.writeDirectly(ctx, w.overlay(body, live, evicted), live, true)
		return err
	}

	err := try(evicted)
	// The smallest things are tried first, and one goes only if the server then has less to object to.
	slices.SortStableFunc(rivals, func(a, b objectpath.Path) int { return len(b) - len(a) })
	for i := 0; i < len(rivals) && isInvalid(err); i++ {
		more := append(slices.Clip(evicted), rivals[i])
		if next := try(more); !isInvalid(next) || len(kube.Causes(next)) < len(kube.Causes(err)) {
			evicted, err = more, next
		}
	}
	switch {
	case isInvalid(err) && refusal != nil && !plain.needsDirectWrite():
		return nil, refusal
	case err != nil:
		return nil, err
	case len(evicted) == 0 && !plain.needsDirectWrite():
		return nil, refusal
	}
	return evicted, nil
}

func anyField(objectpath.Path) bool { return true }

// describeEvicted names each evicted field with the managers that lose something by it. The server's defaults have none.
func (w *write) describeEvicted(paths []objectpath.Path, live *unstructured.Unstructured) []string {
	var descriptions []string
	for _, path := range paths {
		var managers []string
		for _, entry := range managedfields.Of(live.Object) {
			owned := managedfields.Layout{Parts: entry.Fields}
			for _, element := range managedfields.PathOf(path) {
				owned = owned.Owned(element)
			}
			if owned.IsOwned() && !w.isApplier(entry) && !slices.Contains(w.prior.FormerManagers, entry.Manager) {
				managers = append(managers, entry.Manager)
			}
		}
		if len(managers) > 0 {
			descriptions = append(descriptions, fmt.Sprintf("%s (%s)", path.Redacted(), strings.Join(managers, ", ")))
		}
	}
	return descriptions
}

// evict makes the write's manager the only owner of the fields, and of all that is in them.
func (w *write) evict(ctx context.Context, live *unstructured.Unstructured, paths []objectpath.Path) (*unstructured.Unstructured, error) {
	fields := fieldpath.NewSet()
	for _, path := range paths {
		fields.Insert(managedfields.PathOf(path))
	}
	inside := func(_ managedfields.Entry, path fieldpath.Path) bool {
		for depth := range path {
			if fields.Has(path[:depth+1]) {
				return true
			}
		}
		return false
	}
	return w.takeOver(ctx, live, inside, fields)
}

// writeDirectly replaces the object's content with the overlay's. It is a patch, so that it needs no other right than
// an apply does.
func (w *write) writeDirectly(ctx context.Context, o *overlay, live *unstructured.Unstructured, dryRun bool) (*unstructured.Unstructured, error) {
	var operations []map[string]any
	if !dryRun {
		operations = append(operations, map[string]any{"op": "replace", "path": "/metadata/resourceVersion", "value": live.GetResourceVersion()})
	}
	for name := range contentOf(live) {
		if _, stays := o.content[name]; !stays {
			operations = append(operations, map[string]any{"op": "remove", "path": "/" + pointerEscapes.Replace(name)})
		}
	}
	for _, name := range slices.Sorted(maps.Keys(o.content)) {
		operations = append(operations, map[string]any{"op": "add", "path": "/" + pointerEscapes.Replace(name), "value": o.content[name]})
	}
	patch, err := json.Marshal(operations)
	if err != nil {
		return nil, fmt.Errorf("encoding the change of %s: %w", w.state.Ref, err)
	}
	options := kube.WriteOptions{FieldManager: interimManager, DryRun: dryRun, Sensitive: w.hide}
	if w.state.Ref.IsSecret() {
		options.Sensitive = kube.AppendStrings(slices.Clip(options.Sensitive), o.content["data"])
	}
	return w.client.Patch(ctx, w.state.Ref, types.JSONPatchType, patch, options)
}

var pointerEscapes = strings.NewReplacer("~", "~0", "/", "~1")
