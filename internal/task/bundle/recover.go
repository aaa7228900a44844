package bundle

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"terraform-provider-farrier/internal/base/failure"
	"terraform-provider-farrier/internal/client/kube"
	"terraform-provider-farrier/internal/engine/apply"
	"terraform-provider-farrier/internal/engine/redact"
)

// open gives the inventory of a state. The failure is Gone if the cluster has nothing of the state's.
func open(ctx context.Context, client *kube.Client, state State) (*inventory, error) {
	inv, err := load(ctx, client, state.Name)
	if err != nil {
		return nil, err
	}
	if inv.isLost {
		inv.Owner, inv.Revision = cmp.Or(inv.Owner, state.Owner), state.Revision
	}
	if inv.Owner != state.Owner {
		ref := inventoryRef(state.Name)
		return nil, &failure.Error{Kind: failure.Gone, Err: &apply.DisownedError{Cluster: client.Name(), Ref: ref}}
	}
	if err := inv.recoverMembers(ctx, client, state.Objects); err != nil {
		return nil, err
	}
	if inv.stored.head == nil && len(inv.Members) == 0 {
		return nil, failure.New(failure.Gone, "cluster %q has no bundle %s", client.Name(), state.Name)
	}
	return inv, nil
}

// recoverMembers adds the objects of the state that bear the bundle's mark, and that the inventory lacks because it was
// deleted, is damaged or comes from a backup.
func (inv *inventory) recoverMembers(ctx context.Context, client *kube.Client, objects Summary) error {
	known := map[string]bool{}
	for _, m := range inv.Members {
		known[m.Key] = true
	}
	keys := slices.DeleteFunc(slices.Sorted(maps.Keys(objects)), func(key string) bool {
		return known[key] || isHookKey(key) && !inv.isLost
	})
	found := make([]*unstructured.Unstructured, len(keys))
	err := each(ctx, keys, func(at int, key string) (err error) {
		found[at], err = find(ctx, client, refOf(key, objects[key], inv.name.Namespace))
		// After a failed first apply, the state also lists what could never be written.
		if objects[key][uidField] == "" && !failure.Is(err, failure.Unreachable) {
			return nil
		}
		return err
	})
	for at, live := range found {
		if live == nil || !inv.isOwner(apply.OwnerOf(live)) {
			continue
		}
		ref := kube.RefOf(live)
		state := apply.State{Ref: ref, UID: live.GetUID(), Owner: inv.Owner, Applied: recoveredManifest(live)}
		if m := inv.Members[ref.Qualified()]; m == nil || m.IsHook {
			inv.Members[ref.Qualified()] = &member{Key: keys[at], State: state, Pending: true, Recovered: true, IsHook: isHookKey(keys[at])}
		}
	}
	return err
}

// recoveredManifest has what a delete and a replacement go by.
func recoveredManifest(live *unstructured.Unstructured) map[string]any {
	manifest, annotations := kube.RefOf(live).Object(), live.GetAnnotations()
	maps.DeleteFunc(annotations, func(key, _ string) bool {
		return key != dependsOnAnnotation && key != redact.WholeAnnotation && !slices.Contains(keepAnnotations, key)
	})
	manifest.SetAnnotations(annotations)
	if live.Object["immutable"] == true {
		manifest.Object["immutable"] = true
	}
	if kind, isCRD := definedBy(live.Object); isCRD {
		manifest.Object["spec"] = map[string]any{"group": kind.Group, "names": map[string]any{"kind": kind.Kind}}
	}
	return manifest.Object
}
