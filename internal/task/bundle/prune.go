package bundle

import (
	"context"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"terraform-provider-farrier/internal/client/kube"
	"terraform-provider-farrier/internal/engine/apply"
)

// prune removes the members that have left the input.
func (w *writer) prune(ctx context.Context) error {
	if len(w.diff.dropped) == 0 {
		return nil
	}
	r := newRemoval(w.in, w.client, w.inv, w.spec.pruning(w.diff))
	defer r.warn()
	if err := r.awaitClaims(ctx, w.diff.dropped, w.started.Add(w.spec.ClaimWait)); err != nil {
		return err
	}
	// The save fails if another run has had the inventory meanwhile, and that one may want what this one drops.
	if err := w.save(ctx); err != nil {
		return err
	}
	err := r.remove(ctx, w.diff.dropped)

	w.mu.Lock()
	defer w.mu.Unlock()
	for _, m := range r.removed {
		delete(w.inv.Members, m.id())
	}
	w.inv.Outliving = r.outliving
	return err
}

// keepRule decides which objects stay in the cluster when they leave the bundle.
type keepRule struct {
	keepAll, deleteData bool
	// usedNamespaces and usedKinds are those of the objects that stay, whatever deleteData says.
	usedNamespaces map[string]bool
	usedKinds      map[schema.GroupKind]bool
}

func (s Spec) pruning(d diff) keepRule {
	rule := newKeepRule(s.DeleteData, d.all(), d.dropped)
	rule.usedNamespaces[s.Namespace] = true
	return rule
}

func newKeepRule(deleteData bool, remaining []*item, leaving []*member) keepRule {
	rule := keepRule{deleteData: deleteData, usedNamespaces: map[string]bool{}, usedKinds: map[schema.GroupKind]bool{}}
	for _, it := range remaining {
		rule.noteUse(it.ref)
	}
	for _, m := range leaving {
		if asksToStay(m.State.Applied) {
			rule.noteUse(m.State.Ref)
		}
	}
	return rule
}

func (k keepRule) noteUse(ref kube.Ref) {
	k.usedNamespaces[ref.Namespace], k.usedKinds[groupKind(ref)] = true, true
}

const keptByAnnotation = "its annotation says keep"

// reasonToKeep is empty for a member that is to be deleted.
func (k keepRule) reasonToKeep(m *member) string {
	ref := m.State.Ref
	defined, isCRD := definedBy(m.State.Applied)
	isUsed := groupKind(ref) == namespaceKind && k.usedNamespaces[ref.Name] || isCRD && k.usedKinds[defined]
	switch {
	case k.keepAll:
		return "on_destroy is keep"
	case asksToStay(m.State.Applied):
		return keptByAnnotation
	case isUsed:
		return "objects that stay need it"
	case apply.HoldsData(ref) && !k.deleteData:
		return "it holds data, and delete_data is not set"
	}
	return ""
}
