package apply

import (
	"context"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"terraform-provider-farrier/internal/client/kube"
	"terraform-provider-farrier/internal/engine/managedfields"
	objectpath "terraform-provider-farrier/internal/engine/path"
	"terraform-provider-farrier/internal/engine/redact"
	"terraform-provider-farrier/internal/engine/redact/redactor"
	"terraform-provider-farrier/internal/run"
)

// Import gives the state of an existing object. Its Applied is the object as people and their tools wrote it, without
// what controllers added, a Secret's content or write-only values.
func Import(ctx context.Context, client *kube.Client, ref kube.Ref) (ReadResult, error) {
	live, err := State{Ref: ref, Imported: true, NeedsRead: true}.find(ctx, client, client.GetCached)
	if err != nil {
		return ReadResult{}, err
	}
	view, err := OpenView(ctx, client, State{}, live)
	if err != nil {
		return ReadResult{}, err
	}
	unpatched := view.object(live)
	visible, err := (&redactor.Redactor{Client: client}).Opened(ctx, unpatched.Object, view.ledger)
	if err != nil {
		return ReadResult{}, err
	}
	ref = kube.RefOf(live)
	applied := authored(visible, unpatched)
	for _, name := range []string{"labels", "annotations"} {
		maps.DeleteFunc(mapAt(applied, "metadata", name), func(key string, _ any) bool { return isSystemKey(key) })
	}
	dropRestarts(applied)
	dropRanchersAdditions(applied, ref)
	applied = merge(sanitize(applied, ref), ref.Object().Object)

	state := State{Ref: ref, UID: live.GetUID(), Owner: run.NewOwnerID(), FormerOwner: OwnerOf(live), Applied: applied, Imported: true}
	state.Baseline = state.baseline(unpatched)
	return ReadResult{State: state, Live: live, Current: applied, View: view}, nil
}

// authored gives the fields of visible that people and their tools wrote, going by live's field managers.
func authored(visible map[string]any, live *unstructured.Unstructured) map[string]any {
	delete(visible, "status")
	entries := managedfields.Of(live.Object)
	if len(entries) == 0 {
		return visible
	}
	fields := fieldpath.NewSet()
	for _, entry := range entries {
		fields = fields.Union(rewrittenByRancher(entry))
		written := entry.Subresource == "" && !isController(entry, entries) && !isRanchersController(entry)
		scaledByHand := entry.Subresource == "scale" && strings.HasPrefix(entry.Manager, "kubectl")
		if written || scaledByHand {
			fields = fields.Union(entry.Fields)
		}
	}
	// What only a controller wrote is still worth more than an empty manifest.
	if fields.Empty() {
		fields = managedfields.LayoutOf(live.Object).Parts
	}
	return extract(visible, managedfields.Layout{Parts: fields}).(map[string]any)
}

// dropRestarts removes the annotations by which kubectl and Farrier restart a workload. In a manifest they would make
// the next restart drift.
func dropRestarts(object map[string]any) {
	metadata := mapAt(object, "spec", "template", "metadata")
	annotations := mapAt(metadata, "annotations")
	for _, key := range []string{"kubectl.kubernetes.io/restartedAt", RestartAnnotation} {
		if _, found := annotations[key]; found && len(annotations) == 1 {
			delete(metadata, "annotations")
		}
		delete(annotations, key)
	}
}

// RestartAnnotation on a pod template holds the id of Farrier's last restart.
const RestartAnnotation = "farrier.io/restart"

// isController takes whoever reports an object's status for its controller, unless they also applied it.
func isController(entry managedfields.Entry, all []managedfields.Entry) bool {
	if entry.Operation == managedfields.Apply || strings.HasPrefix(entry.Manager, "kubectl") || isRanchersAPI(entry) {
		return false
	}
	return entry.Manager == "kube-controller-manager" || slices.ContainsFunc(all, func(other managedfields.Entry) bool {
		return other.Manager == entry.Manager && other.Subresource == "status"
	})
}

// isSystemKey reports whether a label or annotation comes from Kubernetes, kubectl or Rancher, beyond those
// that are never sent.
func isSystemKey(key string) bool {
	domain, _, _ := strings.Cut(key, "/")
	return key == redact.LastApplied || key == "kubernetes.io/metadata.name" ||
		slices.Contains(ranchersKeys, key) ||
		slices.Contains([]string{"lifecycle.cattle.io", "deployment.kubernetes.io", "pv.kubernetes.io"}, domain)
}

// extract gives the parts of value that are owned.
func extract(value any, owned managedfields.Layout) any {
	switch value := value.(type) {
	case map[string]any:
		if owned.Parts == nil {
			return value
		}
		kept := map[string]any{}
		for key, child := range value {
			at := owned.Field(key)
			if at.IsOwned() {
				kept[key] = extract(child, at)
			}
		}
		return kept
	case []any:
		keys, merged := owned.Keys()
		if !merged {
			return value
		}
		kept := []any{}
		for _, item := range value {
			element := managedfields.ListElement(keys, item)
			if owned.Has(element) || owned.At(element).Parts != nil {
				part := extract(item, owned.At(element))
				if entry, ok := part.(map[string]any); ok {
					maps.Copy(entry, objectpath.KeyOf(item, keys))
				}
				kept = append(kept, part)
			}
		}
		return kept
	}
	return value
}
