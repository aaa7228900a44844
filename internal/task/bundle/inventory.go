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
	// Outliving are former members that stayed in the cluster. While one is there, its namespace and its CRD stay too.
	Outliving []kube.Ref `json:"outliving,omitempty"`
	// Hooks are the manifests of the input's hooks, HookRuns the revision of each one's last run by key, and DuePhases those
	// whose hooks have yet to run.
	Hooks     []map[string]any  `json:"hooks,omitempty"`
	HookRuns  map[string]string `json:"hookRuns,omitempty"`
	DuePhases []string          `json:"duePhases,omitempty"`

	name   Name
	stored stored
	// isLost says that the cluster has none, or a damaged one, so that only the state knows of the members.
	isLost bool
}

// member is an object that the bundle has written, or may have.
type member struct {
	Key   string      `json:"key"`
	State apply.State `json:"state"`
	// Pending says that a write may have been made since State was saved.
	Pending bool `json:"pending,omitempty"`
	// Replacing has the immutable fields for which it may have been replaced since, so that they may have any value.
	Replacing []string `json:"replacing,omitempty"`
	// IsHook says that it is what a hook has left. It is cleaned up, and not kept as it was.
	IsHook bool `json:"hook,omitempty"`
	// Failed says that it is a Job that has failed, which the next apply runs again.
	Failed bool `json:"failed,omitempty"`
	// Awaited says that the last apply has waited for another bundle to hand it over.
	Awaited bool `json:"awaited,omitempty"`
	// Recovered says that only the state knew of it, so State has no more than its name.
	Recovered bool `json:"recovered,omitempty"`
}

func (m *member) id() string { return m.State.Ref.Qualified() }

// noteWriteOf notes that the member may become the item before the inventory is saved again.
func (m *member) noteWriteOf(it *item) {
	var causes []string
	for _, path := range m.replacementCauses(it) {
		causes = append(causes, path.String())
	}
	m.Pending, m.IsHook, m.Replacing = true, false, causes
}

// noteMarkMayChange has the next apply that wants the member write it. A Job that has deleted itself must not run again for that.
func (m *member) noteMarkMayChange() {
	if !m.IsHook && !m.mayBeGone() {
		m.Pending = true
	}
}

func newInventory(name Name) *inventory {
	return &inventory{Format: inventoryVersion, Members: map[string]*member{}, name: name}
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
		m.noteMarkMayChange()
	}
}

// stateOf is stateFor, and reads the object only if that can matter.
func (inv *inventory) stateOf(ctx context.Context, client *kube.Client, m member) (_ apply.State, err error) {
	var live *unstructured.Unstructured
	if len(inv.FormerOwners) > 0 {
		live, err = find(ctx, client, m.State.Ref)
	}
	return inv.stateFor(m, live), err
}

// stateFor gives the engine's state of a member, by which live is the bundle's under a former owner's mark too. live may be nil.
func (inv *inventory) stateFor(m member, live *unstructured.Unstructured) apply.State {
	state := m.State
	state.Owner = inv.Owner
	if live != nil && slices.Contains(inv.FormerOwners, apply.OwnerOf(live)) {
		state.UID, state.FormerOwner = live.GetUID(), apply.OwnerOf(live)
	}
	return state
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
