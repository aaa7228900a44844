package bundle

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"terraform-provider-farrier/internal/base/failure"
	"terraform-provider-farrier/internal/base/retry"
	"terraform-provider-farrier/internal/client/kube"
	"terraform-provider-farrier/internal/engine/apply"
	"terraform-provider-farrier/internal/run"
	"terraform-provider-farrier/internal/run/scope"
	"terraform-provider-farrier/internal/task/object"
)

// Apply makes the cluster hold the input. The prior state is nil for a create. planned is what Plan has shown, or nil.
//
// After a failure the result is nil if the prior state still holds, which it always does for an update: the inventory has
// the progress. A create that may have written anything has a result, so that a destroy can find it.
func Apply(ctx context.Context, in *scope.Scope, client *kube.Client, prior *State, spec Spec, planned Summary) (*State, error) {
	object.NoteApplying(in)
	w := &writer{
		in: in, client: client, spec: spec, planned: planned, started: time.Now(),
		live: map[*item]*unstructured.Unstructured{}, untouched: map[*member]bool{},
	}
	err := w.prepare(ctx, prior)
	if err == nil {
		err = w.release(ctx)
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if err != nil && w.isOpen && !failure.Down(err) {
		w.saveProgress(ctx)
	}
	if err != nil && (prior != nil || !w.hasWritten) {
		return nil, err
	}
	state := &State{Name: spec.Name, Owner: w.inv.Owner, UID: w.inv.uid(), Revision: w.inv.Revision, Objects: planned.Fill(w.summary())}
	return state, err
}

// writer is one apply of a bundle.
type writer struct {
	in      *scope.Scope
	client  *kube.Client
	spec    Spec
	planned Summary
	started time.Time
	diff    diff
	// revision is the one that this apply leaves, if it succeeds.
	revision string

	// mu guards the inventory and all that follows it, since the members of a stage are written side by side.
	mu  sync.Mutex
	inv *inventory
	// live has each member as it was last seen.
	live map[*item]*unstructured.Unstructured
	// untouched has the members that this apply has put on record, and surely not written.
	untouched map[*member]bool
	// awaited names the members that another bundle has yet to hand over.
	awaited []string
	// isOpen says that the stored inventory is this apply's, and unfinished. hasWritten says that a write may have been made.
	isOpen, hasWritten bool
}

// prepare finds out what there is to write.
func (w *writer) prepare(ctx context.Context, prior *State) (err error) {
	if prior != nil {
		w.inv, err = open(ctx, w.client, *prior)
	}
	isNew := prior == nil || failure.Is(err, failure.Gone)
	documents := w.inv
	if isNew {
		documents, err = nil, nil
	}
	if err != nil {
		return err
	}
	wanted, err := inputFor(w.spec, documents)
	if err != nil {
		return err
	}
	if err := wanted.resolve(ctx, w.client); err != nil {
		return err
	}
	if err := claim(w.in.Run, w.client, w.spec.Name, wanted); err != nil {
		return err
	}
	if isNew {
		if w.inv, err = w.takeName(ctx, prior); err != nil {
			return err
		}
	}
	w.diff = newDiff(w.spec, wanted, w.inv)
	offer(w.in.Run, w.client, w.inv, w.diff.dropped)
	return w.findDrift(ctx)
}

// nameWait is how long a create waits for another's inventory to go, as it does when a resource changes its address.
const nameWait = 3 * time.Second

// takeName gives the inventory of a new bundle. It is an empty one, unless this create may go on with another's.
func (w *writer) takeName(ctx context.Context, prior *State) (inv *inventory, err error) {
	err = retry.OnLater(ctx, func() (err error) {
		inv, err = load(ctx, w.client, w.spec.Name)
		switch {
		case err != nil, inv.Owner == "", inv.mayPassTo(w.spec) && !isLeaving(w.in.Run, inv):
			return err
		case time.Since(w.started) < nameWait, isLeaving(w.in.Run, inv):
			return retry.Later(inv.exists(w.client))
		}
		return inv.exists(w.client)
	})
	if err != nil {
		return nil, err
	}
	owner := run.NewOwnerID()
	if prior != nil {
		owner = prior.Owner
	}
	inv.passTo(owner)
	return inv, nil
}

// mayPassTo reports whether a create may make another's inventory its own.
func (inv *inventory) mayPassTo(spec Spec) bool {
	return inv.Abandoned || spec.Adopt || run.Resumes(inv.Owner)
}

func (inv *inventory) exists(client *kube.Client) error {
	exists := apply.ExistsError{Cluster: client.Name(), Ref: inventoryRef(inv.name), Owner: inv.Owner}
	return fmt.Errorf("%s That Secret is the inventory of bundle %s", failure.Sentence(errors.New(exists.WithRemedy("set adopt = true to take it over"))), inv.name)
}

// findDrift adds to the diff the members that are no longer as they were applied.
func (w *writer) findDrift(ctx context.Context) error {
	settled := slices.DeleteFunc(slices.Clone(w.diff.members), func(it *item) bool { return w.diff.unsettled[it] })
	return each(ctx, settled, func(_ int, it *item) error {
		m := w.inv.memberFor(it)
		seen, err := w.inv.read(ctx, w.client, *m)
		w.mu.Lock()
		defer w.mu.Unlock()
		w.live[it] = seen.Live
		isMissing := seen.Live == nil && !m.mayBeGone()
		if isMissing || len(seen.Drift) > 0 {
			w.diff.unsettled[it] = true
		}
		return err
	})
}

// release takes the steps of an apply in the order that Helm and Flux do.
func (w *writer) release(ctx context.Context) error {
	inv := w.inv
	isSettled := w.diff.isEmpty() && !inv.Unfinished && !inv.isLost && inv.Version == w.spec.Version
	if isSettled {
		return w.awaitAll(ctx)
	}
	w.revision = strings.ToLower(rand.Text()[:10])
	if w.diff.isEmpty() && !inv.Unfinished {
		w.revision = cmp.Or(inv.Revision, w.revision)
	}
	for _, step := range []func(context.Context) error{w.begin, w.writeStages, w.prune, w.awaitAll, w.runPostHooks, w.finish} {
		if err := step(ctx); err != nil {
			return err
		}
	}
	return nil
}

// begin puts on record all that the apply may write.
func (w *writer) begin(ctx context.Context) error {
	inv := w.inv
	inv.DuePhases = w.diff.duePhases(inv)
	if err := w.upgradeIfAdopted(ctx); err != nil {
		return err
	}
	inv.Unfinished, inv.Folder, inv.Hooks = true, folder(), w.diff.hookManifests()
	inv.DigestKey = cmp.Or(inv.DigestKey, rand.Text())
	if inv.Version != w.spec.Version {
		inv.Version = ""
	}
	for _, it := range w.diff.members {
		if w.diff.unsettled[it] {
			m := w.register(it)
			m.Pending, m.IsHook = true, false
		}
	}
	for _, it := range w.diff.hooks {
		if w.diff.member(it.id()) == nil {
			w.register(it).IsHook = true
		}
	}
	if inv.stored.head == nil {
		return w.createInventory(ctx)
	}
	err := inv.save(ctx, w.client)
	w.isOpen, w.hasWritten = err == nil, err == nil || failure.IsInconclusive(ctx, err)
	return err
}

// register gives the item's record, which it makes if there is none.
func (w *writer) register(it *item) *member {
	m := w.inv.memberFor(it)
	if m == nil {
		m = &member{State: apply.State{Ref: it.ref, Owner: w.inv.Owner, Applied: it.manifest}}
		w.inv.Members[it.id()], w.untouched[m] = m, it.hook == nil
	}
	m.Key = it.key
	return m
}

// namespaceWait is how long a new bundle waits for another resource to make its namespace.
const namespaceWait = 20 * time.Second

// createInventory first makes the namespace that the inventory is in, where that is the bundle's job.
func (w *writer) createInventory(ctx context.Context) (err error) {
	if home := w.diff.member(kube.Core("Namespace", "", w.spec.Namespace).Qualified()); home != nil {
		err = w.writeMember(ctx, home)
	} else if w.spec.CreateNamespace {
		err = createNamespace(ctx, w.client, w.spec.Name)
	}
	if err != nil {
		return err
	}
	err = retry.OnLater(ctx, func() error {
		err := w.inv.save(ctx, w.client)
		isNotThere := kube.NamespaceMissing(err) || apierrors.HasStatusCause(err, "NamespaceTerminating")
		switch {
		case isNotThere && time.Since(w.started) < namespaceWait:
			return retry.Later(err)
		case isNotThere:
			return failure.New(failure.Refused, "%w; set create_namespace = true, or make the bundle depend on what creates that namespace", err)
		}
		return err
	})
	w.isOpen = err == nil
	w.hasWritten = w.hasWritten || err == nil || failure.IsInconclusive(ctx, err)
	return err
}

// writeStages runs the first hooks once the CRDs and namespaces are there, which they may need.
func (w *writer) writeStages(ctx context.Context) error {
	for _, stage := range w.diff.stages {
		if rankOf(stage[0].ref) > definitions {
			if err := w.runHooks(ctx, preInstall, preUpgrade); err != nil {
				return err
			}
		}
		stage = slices.DeleteFunc(slices.Clone(stage), func(it *item) bool { return !w.diff.unsettled[it] })
		if err := w.awaitDependencies(ctx, stage); err != nil {
			return err
		}
		if err := each(ctx, stage, func(_ int, it *item) error { return w.writeMember(ctx, it) }); err != nil {
			return err
		}
	}
	return w.runHooks(ctx, preInstall, preUpgrade)
}

func (w *writer) finish(ctx context.Context) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	inv, lastRevision := w.inv, w.inv.Revision
	inv.Unfinished, inv.Revision, inv.Version = false, w.revision, w.spec.Version
	maps.DeleteFunc(inv.HookRuns, func(key, _ string) bool {
		return !slices.ContainsFunc(w.diff.hooks, func(it *item) bool { return it.key == key })
	})
	if err := inv.save(ctx, w.client); err != nil {
		inv.Unfinished, inv.Revision = true, lastRevision
		return err
	}
	warn(w.in, w.client, w.spec.Name, "Objects await their handover", "these objects are still another bundle's. If that one drops them "+
		"later in this apply, they become this one's. If not, the next apply fails.", w.awaited)
	return nil
}

// progressTimeout limits the save that follows a failure, which may be that the time is up.
const progressTimeout = 10 * time.Second

// saveProgress spares the next apply some work, and takes off the record what the user may have no right to read. If it fails,
// the stored inventory still has all that was written.
func (w *writer) saveProgress(ctx context.Context) {
	ctx, cancel := context.WithTimeout(retry.WithBudget(context.WithoutCancel(ctx), retry.DefaultBudget), progressTimeout)
	defer cancel()
	maps.DeleteFunc(w.inv.Members, func(_ string, m *member) bool { return w.untouched[m] })
	_ = w.inv.save(ctx, w.client)
}

// summary gives the members as the input has them, with the uids that they have got.
func (w *writer) summary() Summary {
	objects := w.inv.hookSummary()
	for _, it := range w.diff.members {
		objects[it.key] = leavesOf(it.manifest).fields()
		objects[it.key][uidField] = ""
		if m := w.inv.memberFor(it); m != nil {
			objects[it.key][uidField] = string(m.State.UID)
		}
	}
	return objects
}
