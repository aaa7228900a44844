package bundle

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"terraform-provider-farrier/internal/base/failure"
	"terraform-provider-farrier/internal/base/source"
	"terraform-provider-farrier/internal/client/kube"
	"terraform-provider-farrier/internal/engine/apply"
	objectpath "terraform-provider-farrier/internal/engine/path"
	"terraform-provider-farrier/internal/engine/redact"
)

const inventoryVersion = 1

// inventory is what the cluster has on record of a bundle.
type inventory struct {
	Format int    `json:"version"`
	Owner  string `json:"owner"`
	// FormerOwners are the ids of those whose inventory this was. A member may still bear one.
	FormerOwners []string `json:"formerOwners,omitempty"`
	// Abandoned says that the owner's first apply failed, and that it has left the state for another create to go on.
	Abandoned bool `json:"abandoned,omitempty"`
	// DigestKey is the key of PlanResult.Digest.
	DigestKey string `json:"digestKey,omitempty"`
	// Folder is a digest of the folder in which the CLI last ran. See handover.go.
	Folder string `json:"folder,omitempty"`

	// Revision and Version are those of the last apply that succeeded. Unfinished says that a later one did not.
	Revision   string `json:"revision,omitempty"`
	Version    string `json:"contentVersion,omitempty"`
	Unfinished bool   `json:"unfinished,omitempty"`

	// Members are by id.
	Members map[string]*member `json:"members"`
	// Hooks are the manifests of the input's hooks, HookRuns the revision of each one's last run by key, and DuePhases those
	// whose hooks have yet to run.
	Hooks     []map[string]any  `json:"hooks,omitempty"`
	HookRuns  map[string]string `json:"hookRuns,omitempty"`
	DuePhases []string          `json:"duePhases,omitempty"`

	name   Name
	stored stored
	// isLost says that the inventory was pieced together from the state.
	isLost bool
}

// member is an object that the bundle has written, or may have.
type member struct {
	Key   string      `json:"key"`
	State apply.State `json:"state"`
	// Pending says that a write may have been made since State was saved.
	Pending bool `json:"pending,omitempty"`
	// IsHook says that it is what a hook has left. It is cleaned up, and not kept as it was.
	IsHook bool `json:"hook,omitempty"`
	// Failed says that it is a Job that has failed, which the next apply runs again.
	Failed bool `json:"failed,omitempty"`
	// Awaited says that an apply has waited for another bundle to hand it over.
	Awaited bool `json:"awaited,omitempty"`
	// Recovered says that only the state knew of it, so State has no more than its name.
	Recovered bool `json:"recovered,omitempty"`
}

func (m *member) id() string { return m.State.Ref.Qualified() }

func newInventory(name Name) *inventory {
	return &inventory{Format: inventoryVersion, Members: map[string]*member{}, name: name}
}

// open gives the inventory of a state. The failure is Gone if the cluster has nothing of the state's.
func open(ctx context.Context, client *kube.Client, state State) (*inventory, error) {
	inv, err := load(ctx, client, state.Name)
	if err != nil {
		return nil, err
	}
	inv.isLost = inv.Owner == ""
	if inv.isLost {
		inv.Owner, inv.Revision = state.Owner, state.Revision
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
// deleted or comes from a backup.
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

// recoveredManifest has what a delete goes by.
func recoveredManifest(live *unstructured.Unstructured) map[string]any {
	manifest, annotations := kube.RefOf(live).Object(), live.GetAnnotations()
	maps.DeleteFunc(annotations, func(key, _ string) bool {
		return key != dependsOnAnnotation && key != redact.WholeAnnotation && !slices.Contains(keepAnnotations, key)
	})
	manifest.SetAnnotations(annotations)
	return manifest.Object
}

// find gives the object of that name, whoever owns it, or nil.
func find(ctx context.Context, client *kube.Client, ref kube.Ref) (*unstructured.Unstructured, error) {
	live, err := kube.AtServedVersion(ref.APIVersion, func(apiVersion string) (*unstructured.Unstructured, error) {
		ref.APIVersion = apiVersion
		return client.GetCached(ctx, ref)
	})
	return live, failure.Unless(err, failure.Gone)
}

func (inv *inventory) isOwner(ownerID string) bool {
	return ownerID == inv.Owner || slices.Contains(inv.FormerOwners, ownerID)
}

// passTo makes the inventory another owner's, who has yet to mark the members.
func (inv *inventory) passTo(ownerID string) {
	if inv.Owner != "" {
		inv.FormerOwners = append(inv.FormerOwners, inv.Owner)
	}
	inv.Owner, inv.Abandoned = ownerID, false
	for _, m := range inv.Members {
		m.Pending = !m.IsHook
	}
}

// stateOf gives the engine's state of a member, by which it is the bundle's under a former owner's mark too.
func (inv *inventory) stateOf(ctx context.Context, client *kube.Client, m member) (apply.State, error) {
	state := m.State
	state.Owner = inv.Owner
	if len(inv.FormerOwners) == 0 {
		return state, nil
	}
	live, err := find(ctx, client, state.Ref)
	if live != nil && slices.Contains(inv.FormerOwners, apply.OwnerOf(live)) {
		state.UID, state.FormerOwner = live.GetUID(), apply.OwnerOf(live)
	}
	return state, err
}

// memberFor gives the record of an item's object, or nil.
func (inv *inventory) memberFor(it *item) *member {
	if m := inv.Members[it.id()]; m != nil {
		return m
	}
	// One of the two may be from a time when the cluster did not serve the kind, so that its scope was not known.
	other := it.ref
	other.Namespace = ""
	if it.ref.Namespace == "" {
		other.Namespace = cmp.Or(apply.Spec{Object: it.manifest}.Ref().Namespace, inv.name.Namespace)
	}
	return inv.Members[other.Qualified()]
}

// sorted gives the members in the order of their keys.
func (inv *inventory) sorted() []*member {
	return slices.SortedFunc(maps.Values(inv.Members), func(a, b *member) int { return strings.Compare(a.Key, b.Key) })
}

func (inv *inventory) keys() (keys []string) {
	for _, m := range inv.sorted() {
		keys = append(keys, m.Key)
	}
	return keys
}

// documents gives the input as it was last applied.
func (inv *inventory) documents() (documents []source.Document) {
	place := "the inventory of bundle " + inv.name.String()
	for _, m := range inv.sorted() {
		if !m.IsHook {
			documents = append(documents, source.Document{Object: m.manifest(), Place: place})
		}
	}
	for _, manifest := range inv.Hooks {
		documents = append(documents, source.Document{Object: manifest, Place: place})
	}
	return documents
}

// manifest gives what was applied as the input had it, which may have been without a namespace.
func (m *member) manifest() map[string]any {
	if strings.Contains(m.Key, "/") {
		return m.State.Applied
	}
	manifest := maps.Clone(m.State.Applied)
	metadata := maps.Clone(objectpath.Fields("metadata").Map(manifest))
	delete(metadata, "namespace")
	manifest["metadata"] = metadata
	return manifest
}
