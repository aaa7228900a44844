// Package lease tracks the credentials that a run has made, so that each is revoked exactly once: on Close, or on the
// way out. The CLIs never call Close after a failed apply or an interrupt.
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
func (b *Tracker) Add(revoke Revoke) string {
	id := rand.Text()
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.open == nil {
		b.open = map[string]Revoke{}
	}
	b.open[id] = revoke
	return id
}

// Release revokes one lease. If that fails it stays open, and the way out tries again.
func (b *Tracker) Release(ctx context.Context, id string) error {
	b.mu.Lock()
	revoke := b.open[id]
	b.mu.Unlock()
	if revoke == nil {
		return nil
	}
	// The run may have failed on an outage that is over by now.
	if err := revoke(transport.IgnoreCachedOutage(ctx)); err != nil {
		return err
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	delete(b.open, id)
	return nil
}

// ReleaseAll revokes all open leases side by side, because the CLI kills the provider two seconds after it is done.
func (b *Tracker) ReleaseAll(ctx context.Context) error {
	b.mu.Lock()
	ids := slices.Collect(maps.Keys(b.open))
	b.mu.Unlock()
	errs := make([]error, len(ids))
	var running sync.WaitGroup
	for i, id := range ids {
		running.Go(func() { errs[i] = b.Release(ctx, id) })
	}
	running.Wait()
	return errors.Join(errs...)
}
