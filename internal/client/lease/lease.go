// Package lease tracks the credentials that a run has made, so that each is revoked exactly once: on an ephemeral
// resource's Close, or when the process exits. The CLIs never call Close after a failed apply or an interrupt.
//
// A lease is an id with the function that revokes its credential.
package lease

import (
	"context"
	"crypto/rand"
	"errors"
	"sync"

	"terraform-provider-farrier/internal/client/transport"
)

// Revoke ends one credential. It must succeed if the credential is already gone.
type Revoke func(context.Context) error

// Tracker holds the open leases of a process. The zero value is ready for use.
type Tracker struct {
	open sync.Map // of Revoke by id
}

// Add opens a lease and gives its id, which is no secret and can be kept in an ephemeral resource's private state.
func (t *Tracker) Add(revoke Revoke) string {
	id := rand.Text()
	t.open.Store(id, revoke)
	return id
}

// Release revokes one lease. If that fails it stays open, for ReleaseAll to try again.
func (t *Tracker) Release(ctx context.Context, id string) error {
	revoke, open := t.open.Load(id)
	if !open {
		return nil
	}
	// The run may have failed on an outage that is over by now.
	if err := revoke.(Revoke)(transport.IgnoreCachedOutage(ctx)); err != nil {
		return err
	}
	t.open.Delete(id)
	return nil
}

// ReleaseAll revokes all open leases concurrently, because the CLI kills the provider two seconds after it is done.
func (t *Tracker) ReleaseAll(ctx context.Context) error {
	var ids []string
	for id := range t.open.Range {
		ids = append(ids, id.(string))
	}
	errs := make([]error, len(ids))
	var running sync.WaitGroup
	for i, id := range ids {
		running.Go(func() { errs[i] = t.Release(ctx, id) })
	}
	running.Wait()
	return errors.Join(errs...)
}
