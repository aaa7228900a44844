package apply

import (
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"terraform-provider-farrier/internal/client/kube"
	"terraform-provider-farrier/internal/engine/managedfields"
	"terraform-provider-farrier/internal/engine/redact"
)

// Server-side apply removes a field that is left out only if nobody else owns it. So before Farrier writes an object
// that it did not write last, it moves the fields that it has inherited to its own manager.

// inherits picks the fields of an entry of managedFields that belong to this state.
func (s State) inherits(manager string, live *unstructured.Unstructured) func(managedfields.Entry, fieldpath.Path) bool {
	applied, restorers := sendable(s.Applied, s.Ref), s.restorers(live)
	return func(entry managedfields.Entry, path fieldpath.Path) bool {
		switch {
		case entry.Subresource != "":
			return false
		case entry.Manager == interimManager:
			return !s.Adopted
		case s.Manager != "" && s.Manager != manager && entry.Manager == s.Manager:
			return entry.Operation == managedfields.Apply
		case slices.Contains(restorers, entry.Manager):
			return managedfields.Covers(applied, path) || s.WriteOnly.covers(path) || path.Equals(markPath)
		case !s.Imported:
			return false
		case managedfields.Covers(applied, path), s.WriteOnly.covers(path):
			return true
		}
		// A predecessor also owns the defaults that the server filled in for it. Its labels and data that are not in
		// the manifest are another matter: other resources of that provider write them under the same name.
		top, last := path[0].String(), path[len(path)-1].String()
		return slices.Contains(s.FormerManagers, entry.Manager) &&
			(last == "."+redact.LastApplied || !slices.Contains([]string{".metadata", ".data", ".binaryData", ".status"}, top))
	}
}

var markPath = fieldpath.MakePathOrDie("metadata", "annotations", OwnerAnnotation)

// restorers gives the managers that have written the object from a backup, and with it the mark.
func (s State) restorers(live *unstructured.Unstructured) (managers []string) {
	for _, entry := range managedfields.Of(live.Object) {
		if s.Restored && entry.Fields.Has(markPath) {
			managers = append(managers, entry.Manager)
		}
	}
	return managers
}

// inheritedKeys gives the keys of an inherited Secret. Nobody owns those that were applied as stringData.
func (s State) inheritedKeys() *fieldpath.Set {
	keys := fieldpath.NewSet()
	if s.Imported && s.Ref.IsSecret() {
		for key := range mapAt(sendable(s.Applied, s.Ref), "data") {
			keys.Insert(fieldpath.MakePathOrDie("data", key))
		}
		for key := range s.WriteOnly["data"] {
			keys.Insert(fieldpath.MakePathOrDie("data", key))
		}
	}
	return keys
}

// beforeImport is the manager of what Farrier had written to an object, and its import left out.
const beforeImport = "farrier-before-import"

// unseen picks those of our manager's fields that no plan has shown, such as the data of a Secret that Farrier made
// and that was imported after its state was lost. While they are ours, leaving them out would delete them.
func (w *write) unseen(fields *fieldpath.Set) *fieldpath.Set {
	unseen := fieldpath.NewSet()
	if w.prior.Imported && len(w.prior.FormerManagers) == 0 {
		applied, next := sendable(w.prior.Applied, w.prior.Ref), w.withSecrets(w.body()).Object
		fields.Iterate(func(path fieldpath.Path) {
			if !managedfields.Covers(applied, path) && !managedfields.Covers(next, path) {
				unseen.Insert(path.Copy())
			}
		})
	}
	return unseen
}

// takeOver makes the write's manager the only owner of the fields that take picks, and of extra.
func (w *write) takeOver(ctx context.Context, live *unstructured.Unstructured, take func(managedfields.Entry, fieldpath.Path) bool, extra *fieldpath.Set) (*unstructured.Unstructured, error) {
	ours := managedfields.Entry{
		Manager: w.state.Manager, Operation: managedfields.Apply, APIVersion: live.GetAPIVersion(),
	}
	var entries []managedfields.Entry
	owned, moved := extra, !extra.Empty()
	for _, entry := range managedfields.Of(live.Object) {
		fields := entry.Fields
		if w.isApplier(entry) {
			unseen := w.unseen(fields)
			ours, owned = entry, owned.Union(fields.Difference(unseen))
			if entry.Manager = beforeImport; !unseen.Empty() {
				entries, moved = append(entries, entry.WithFields(unseen)), true
			}
			continue
		}
		taken := fieldpath.NewSet()
		fields.Iterate(func(path fieldpath.Path) {
			if take(entry, path) {
				taken.Insert(path.Copy())
			}
		})
		owned, moved = owned.Union(taken), moved || !taken.Empty()
		if left := fields.Difference(taken); !left.Empty() {
			entries = append(entries, entry.WithFields(left))
		}
	}
	if !moved {
		return live, nil
	}

	changed := managedfields.With(live.Object, append(entries, ours.WithFields(owned)))
	return w.client.Change(ctx, kube.Change{From: live, To: changed}, kube.WriteOptions{FieldManager: ours.Manager, Sensitive: w.hide})
}
