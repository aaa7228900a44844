package bundle

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"terraform-provider-farrier/internal/base/failure"
	"terraform-provider-farrier/internal/base/retry"
	"terraform-provider-farrier/internal/client/kube"
	"terraform-provider-farrier/internal/engine/apply"
	"terraform-provider-farrier/internal/run"
)

// prepare finds out what there is to write.
func (w *writer) prepare(ctx context.Context, prior *State) (err error) {
	if prior != nil {
		w.inv, err = open(ctx, w.client, *prior)
		if failure.Unless(err, failure.Gone) != nil {
			return err
		}
	}
	wanted, err := inputFor(w.spec, w.inv)
	if err != nil {
		return err
	}
	if err := wanted.resolve(ctx, w.client); err != nil {
		return err
	}
	if err := claim(w.in.Run, w.client, w.spec.Name, wanted); err != nil {
		return err
	}
	if w.inv == nil {
		if w.inv, err = w.takeName(ctx, prior); err != nil {
			return err
		}
	}
	w.diff = newDiff(w.spec, wanted, w.inv)
	offer(w.in.Run, w.client, w.inv, w.diff.dropped)
	return w.findDrift(ctx)
}

// nameWait is how long a create waits for the destroy of another's inventory to begin, as it does when a resource changes its address.
const nameWait = 3 * time.Second

// takeName gives the inventory of a new bundle. It is an empty one, unless this create may go on with another's.
func (w *writer) takeName(ctx context.Context, prior *State) (inv *inventory, err error) {
	err = retry.OnLater(ctx, func() (err error) {
		if w.unlockName, err = lockName(ctx, w.client, w.spec.Name); err != nil {
			return err
		}
		inv, err = load(ctx, w.client, w.spec.Name)
		switch {
		case err != nil, inv.Owner == "", inv.mayPassTo(w.spec):
			return err
		case time.Since(w.started) < nameWait:
			w.unlockName()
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

// lockName makes a destroy and a create of one name take turns, so that the one deletes nothing that the other is taking over.
// unlock is never nil, and may be called again.
func lockName(ctx context.Context, client *kube.Client, name Name) (unlock func(), err error) {
	unlock, _, err = run.Lock(ctx, client, kube.Core("bundle", name.Namespace, name.Name))
	if err != nil {
		return func() {}, err
	}
	return sync.OnceFunc(unlock), nil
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
