package bundle

import (
	"context"
	"maps"
	"slices"

	"terraform-provider-farrier/internal/client/kube"
	"terraform-provider-farrier/internal/engine/apply"
	"terraform-provider-farrier/internal/run/scope"
	"terraform-provider-farrier/internal/task/object"
)

// DeleteOptions say what a destroy is to do.
type DeleteOptions struct {
	DeleteData bool
	// Keep releases every member.
	Keep bool
	// HasSuccessor says that this is the first half of a replacement by a bundle of the same name.
	HasSuccessor bool
}

// Delete deletes the members and then the inventory. The failure is Gone if the cluster has nothing of the bundle.
//
// A bundle whose first apply failed is tainted, so the CLI replaces it. It is not torn down for that: its inventory is left for the
// create that follows.
func Delete(ctx context.Context, in *scope.Scope, client *kube.Client, state State, options DeleteOptions) error {
	object.NoteApplying(in)
	inv, err := open(ctx, client, state)
	if err != nil {
		return err
	}
	if options.HasSuccessor && state.Revision == "" {
		inv.Abandoned = true
		return inv.save(ctx, client)
	}
	defer noteLeaving(in.Run, inv)()
	members := inv.sorted()
	offer(in.Run, client, inv, members)
	r := removal{in: in, client: client, inv: inv, rule: newKeepRule(options.DeleteData, nil, members)}
	r.rule.keepAll = options.Keep
	defer r.warn()

	// The namespace that the inventory is in goes after it. Should that fail, the state still names it.
	home := inv.Members[kube.Core("Namespace", "", state.Namespace).Qualified()]
	if err := r.remove(ctx, slices.DeleteFunc(members, func(m *member) bool { return m == home })); err != nil {
		return err
	}
	if err := inv.delete(ctx, client); err != nil || home == nil {
		return err
	}
	return r.remove(ctx, []*member{home})
}

// Staying names the objects of a state that hold data.
func (s State) Staying() (keys []string) {
	for _, key := range slices.Sorted(maps.Keys(s.Objects)) {
		if apply.HoldsData(refOf(key, s.Objects[key], s.Namespace)) {
			keys = append(keys, key)
		}
	}
	return some(keys)
}
