package bundle

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"terraform-provider-farrier/internal/base/retry"
	"terraform-provider-farrier/internal/client/kube"
	"terraform-provider-farrier/internal/engine/apply"
	"terraform-provider-farrier/internal/run/scope"
)

// claimWait is how long after the start of its apply a bundle prunes at the earliest. The CLI starts resources side by side, and
// another may be about to claim what this one drops.
const claimWait = 2 * time.Second

// prune removes the members that have left the input.
func (w *writer) prune(ctx context.Context) error {
	if len(w.diff.dropped) == 0 {
		return nil
	}
	isClaimed := func(m *member) bool { return m.IsHook || handoverOf(w.in.Run, w.client, m.id()).claimedBy != Name{} }
	err := retry.Until(ctx, func() (bool, error) {
		allClaimed := !slices.ContainsFunc(w.diff.dropped, func(m *member) bool { return !isClaimed(m) })
		return allClaimed || time.Since(w.started) >= claimWait, nil
	})
	if err != nil {
		return fmt.Errorf("cluster %q: bundle %s was not pruned: %w", w.client.Name(), w.spec.Name, err)
	}
	r := removal{in: w.in, client: w.client, inv: w.inv, rule: w.spec.pruning(w.diff)}
	defer r.warn()
	err = r.remove(ctx, w.diff.dropped)

	w.mu.Lock()
	defer w.mu.Unlock()
	for _, m := range r.removed {
		delete(w.inv.Members, m.id())
	}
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

// reasonToKeep is empty for a member that is to be deleted.
func (k keepRule) reasonToKeep(m *member) string {
	ref := m.State.Ref
	defined, isCRD := definedBy(m.State.Applied)
	isUsed := groupKind(ref) == namespaceKind && k.usedNamespaces[ref.Name] || isCRD && k.usedKinds[defined]
	switch {
	case k.keepAll:
		return "on_destroy is keep"
	case asksToStay(m.State.Applied):
		return "its annotation says keep"
	case isUsed:
		return "objects that stay need it"
	case apply.HoldsData(ref) && !k.deleteData:
		return "it holds data, and delete_data is not set"
	}
	return ""
}

// removal takes members out of a bundle.
type removal struct {
	in     *scope.Scope
	client *kube.Client
	inv    *inventory
	rule   keepRule

	mu      sync.Mutex
	removed []*member
	kept    []string
}

// remove goes stage by stage. It asks for all the deletions of a stage before it waits for one, as they may wait for each other.
func (r *removal) remove(ctx context.Context, members []*member) error {
	for _, stage := range deletionOrder(members) {
		terminating := make([]*unstructured.Unstructured, len(stage))
		err := each(ctx, stage, func(at int, m *member) (err error) {
			terminating[at], err = r.request(ctx, m)
			return m.unlessAbsent(err)
		})
		if err != nil {
			return err
		}
		err = each(ctx, terminating, func(_ int, left *unstructured.Unstructured) error {
			if left == nil {
				return nil
			}
			return apply.AwaitGone(ctx, r.client, left)
		})
		if err != nil {
			return err
		}
		r.removed = append(r.removed, stage...)
	}
	return nil
}

// request hands a member over, releases it or asks for its deletion. The engine checks the mark and the uid just before that.
func (r *removal) request(ctx context.Context, m *member) (terminating *unstructured.Unstructured, err error) {
	state, err := r.inv.stateOf(ctx, r.client, *m)
	if err != nil {
		return nil, err
	}
	wanted := handoverOf(r.in.Run, r.client, m.id())
	r.mu.Lock()
	if wanted.claimedBy != (Name{}) {
		// Its namespace and its CRD come later in the order, and must not take it with them.
		r.rule.noteUse(m.State.Ref)
	}
	reason := r.rule.reasonToKeep(m)
	r.mu.Unlock()
	switch {
	case wanted.take != nil:
		return nil, wanted.take(ctx)
	case wanted.claimedBy != Name{}:
		_, err := apply.Disown(ctx, r.client, state, map[string]any{annotation: wanted.claimedBy.String()})
		return nil, err
	case reason != "":
		wasOurs, err := apply.Disown(ctx, r.client, state, nil)
		if wasOurs && !r.rule.keepAll {
			r.noteKept(m.Key + ": " + reason)
		}
		return nil, err
	}
	terminating, warning, err := apply.RequestDelete(ctx, r.client, state, metav1.DeletePropagationBackground)
	if warning != "" {
		r.noteKept(m.Key + ": another resource has adopted it")
	}
	return terminating, err
}

func (r *removal) noteKept(line string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.kept = append(r.kept, line)
}

func (r *removal) warn() {
	slices.Sort(r.kept)
	warn(r.in, r.client, r.inv.name, "Objects were kept", "these objects have left the bundle, and stay in the cluster:", some(r.kept))
}
