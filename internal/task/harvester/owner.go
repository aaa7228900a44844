package harvester

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"terraform-provider-farrier/internal/base/failure"
	"terraform-provider-farrier/internal/base/retry"
	"terraform-provider-farrier/internal/run"
)

// releaseWait is how long a create waits for the entry of its Secret's last owner to go. When a resource changes its
// address, the CLI starts its create and its destroy side by side.
const releaseWait = 3 * time.Second

// handleExisting handles the entries that a create finds. Those for other Secrets share the account. One that delivers
// to the same Secret is a killed create's or another state's, and only the user can tell which.
func (c Cluster) handleExisting(r record, spec Spec, started time.Time) (record, error) {
	if r.has(spec.Owner) {
		return r, nil
	}
	for _, owner := range slices.Sorted(maps.Keys(r.Entries)) {
		destination := r.Entries[owner].Destination
		switch {
		case destination == "", destination != spec.Destination:
		case run.Resumes(owner):
			return r.transferred(owner, spec.Owner), nil
		case time.Since(started) < releaseWait:
			return r, retry.Later(c.ownedByAnother(spec, owner))
		default:
			return r, c.ownedByAnother(spec, owner)
		}
	}
	return r, nil
}

func (c Cluster) ownedByAnother(spec Spec, owner string) error {
	text := fmt.Sprintf("cluster %q: another Farrier resource holds %s for the same Secret in Rancher", c.Name(), spec.ref())
	resume := run.ResumeAdvice(owner)
	if resume == "" {
		return fmt.Errorf("%s: two resources of this configuration describe it; remove one", text)
	}
	return fmt.Errorf("%s, and it was left as it is.\n\n%s.\n\nIf another state manages guest cluster %q, apply that one instead, "+
		"or choose another secret_name", text, resume, spec.Guest)
}

// Abandon notes that a create has failed and that a state knows of its entry. The create that replaces it can then
// share the account, even if it runs before the destroy.
func (c Cluster) Abandon(ctx context.Context, spec Spec) error {
	return c.editRecord(ctx, spec, State{}, func(account objectStatus, r record) error {
		e, hasEntry := r.Entries[spec.Owner]
		if !hasEntry {
			return nil
		}
		e.Destination = ""
		_, err := c.save(ctx, account, r.with(spec.Owner, e))
		return err
	})
}

// LacksAccount reports whether the state's account is known not to be here. It tells one cluster under two names from two
// clusters.
func (c Cluster) LacksAccount(ctx context.Context, account Account, state State) (bool, error) {
	live, err := findAccount(ctx, c.GetCached, account)
	if err != nil {
		return false, err
	}
	return live.isOtherThan(state.UID), nil
}

// FindOwned gives the uid of the account. The failure is Gone if the resource has no entry there to release.
func (c Cluster) FindOwned(ctx context.Context, spec Spec, state State) (types.UID, error) {
	account, r, err := c.readRecord(ctx, c.GetCached, spec, state)
	if err == nil && !r.has(spec.Owner) {
		err = failure.New(failure.Gone, "cluster %q: this resource holds nothing of %s", c.Name(), account.ref)
	}
	return account.uid(), err
}
