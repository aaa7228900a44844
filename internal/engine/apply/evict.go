package apply

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"terraform-provider-farrier/internal/client/kube"
	"terraform-provider-farrier/internal/engine/managedfields"
	objectpath "terraform-provider-farrier/internal/engine/path"
	"terraform-provider-farrier/internal/engine/record"
)

// Server-side apply keeps all that others own, even an env entry's value beside our valueFrom,
// or the timeout of a probe that we remove. Such fields are evicted: they become ours, which changes only
// managedFields, and the apply then prunes them.

// interimManager owns what a direct write has changed, until the apply that follows it.
const interimManager = "farrier-interim"

// evictions finds by dry runs the fields that must go for body to be applied as it is meant. refusal is the server's
// answer to the apply alone, and may be nil. It is also the error if no eviction helps.
func (w *write) evictions(ctx context.Context, body, live *unstructured.Unstructured, refusal error) ([]objectpath.Path, error) {
	alone := w.simulate(body, live, nil)
	siblings, evicted := w.evictable(alone.siblings), w.evictable(alone.leftovers)
	siblingMayClash := refusal != nil && len(siblings) > 0 && !hasMessage(refusal, "immutable")
	if !siblingMayClash && !alone.needsMoreThanApply() {
		return nil, refusal
	}
	try := func(evicted []objectpath.Path) error {
		_, err := w.writeDirectly(ctx, w.simulate(body, live, evicted), live, true)
		return err
	}

	err := try(evicted)
	// The deepest fields are tried first, and one is evicted only if the server then reports fewer causes.
	slices.SortStableFunc(siblings, func(a, b objectpath.Path) int { return len(b) - len(a) })
	for i := 0; i < len(siblings) && isInvalid(err); i++ {
		more := append(slices.Clip(evicted), siblings[i])
		next := try(more)
		if !isInvalid(next) || len(kube.Causes(next)) < len(kube.Causes(err)) {
			evicted, err = more, next
		}
	}
	switch {
	case isInvalid(err) && refusal != nil && !alone.needsDirectWrite():
		return nil, refusal
	case err != nil:
		return nil, err
	case len(evicted) == 0 && !alone.needsDirectWrite():
		return nil, refusal
	}
	return evicted, nil
}

// evictable gives those of the paths that may be evicted. In an adopted object they are only the siblings of our claims
// that have drifted. Anything else may have been there before the adoption, and a destroy could not give it back.
func (w *write) evictable(paths []objectpath.Path) []objectpath.Path {
	if !w.state.Adopted {
		return paths
	}
	drifted := w.view.ledger.Drifted(w.state.entryID())
	return slices.DeleteFunc(slices.Clone(paths), func(path objectpath.Path) bool {
		return !slices.ContainsFunc(drifted, func(c record.RecordedClaim) bool { return path[:len(path)-1].Contains(c.Path) })
	})
}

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
			if owned.IsOwned() && !entry.IsApplyBy(w.state.Manager) && !slices.Contains(w.prior.FormerManagers, entry.Manager) {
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
		return fieldpath.NewSet(path).RecursiveDifference(fields).Empty()
	}
	return w.takeOver(ctx, live, inside, fields)
}

// writeDirectly replaces the object's content with the simulation's. It is a patch, so that it needs no other right than
// an apply does.
func (w *write) writeDirectly(ctx context.Context, s *simulation, live *unstructured.Unstructured, dryRun bool) (*unstructured.Unstructured, error) {
	var operations []map[string]any
	if !dryRun {
		operations = append(operations, map[string]any{"op": "replace", "path": "/metadata/resourceVersion", "value": live.GetResourceVersion()})
	}
	for name := range contentOf(live) {
		if _, stays := s.content[name]; !stays {
			operations = append(operations, map[string]any{"op": "remove", "path": "/" + kube.EscapeToken(name)})
		}
	}
	for _, name := range slices.Sorted(maps.Keys(s.content)) {
		operations = append(operations, map[string]any{"op": "add", "path": "/" + kube.EscapeToken(name), "value": s.content[name]})
	}
	patch, err := json.Marshal(operations)
	if err != nil {
		return nil, fmt.Errorf("encoding the change of %s: %w", w.state.Ref, err)
	}
	// The client cannot pick a Secret's content out of a JSON patch.
	secretContent := w.view.ledger.SensitiveValues(live.Object, s.content)
	options := kube.WriteOptions{FieldManager: interimManager, DryRun: dryRun, Sensitive: slices.Concat(w.sensitive, secretContent)}
	return w.client.Patch(ctx, w.state.Ref, types.JSONPatchType, patch, options)
}
