// Package lease tracks the credentials that a run has made, so that each is revoked exactly once: on an ephemeral
// resource's Close, or when the process exits. The CLIs never call Close after a failed apply or an interrupt.
//
// A lease is an id with the function that revokes its credential.
package lease

import (
	"context"
	"crypto/rand"
	"errors"
	"maps"
	"slices"
	"sync"

	"terraform-provider-farrier/internal/client/transport"
)

// Revoke ends one credential. It must succeed if the credential is already gone.
type Revoke func(context.Context) error

// Tracker holds the open leases of a process. The zero value is ready for use.
type Tracker struct {
	mu   sync.Mutex
	open map[string]Revoke
}

// Add opens a lease and gives its id, which is no secret and can be kept in an ephemeral resource's private state.
func (t *Tracker) Add(revoke Revoke) string {
	id := rand.Text()
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.open == nil {
		t.open = map[string]Revoke{}
	}
	t.open[id] = revoke
	return id
}

// Release revokes one lease. If that fails it stays open, for ReleaseAll to try again.
func (t *Tracker) Release(ctx context.Context, id string) error {
	t.mu.Lock()
	revoke := t.open[id]
	t.mu.Unlock()
	if revoke == nil {
		return nil
	}
	// The run may have failed on an outage that is over by now.
	if err := revoke(transport.IgnoreCachedOutage(ctx)); err != nil {
		return err
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	delete(t.open, id)
	return nil
}

// ReleaseAll revokes all open leases concurrently, because the CLI kills the provider two seconds after it is done.
func (t *Tracker) ReleaseAll(ctx context.Context) error {
	t.mu.Lock()
	ids := slices.Collect(maps.Keys(t.open))
	t.mu.Unlock()
	errs := make([]error, len(ids))
	var running sync.WaitGroup
	for i, id := range ids {
		running.Go(func() { errs[i] = t.Release(ctx, id) })
	}
	running.Wait()
	return errors.Join(errs...)
}
