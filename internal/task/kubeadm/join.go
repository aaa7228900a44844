package kubeadm

import (
	"context"
	"sync"
	"time"

	"terraform-provider-farrier/internal/client/kube"
	"terraform-provider-farrier/internal/client/lease"
)

// Join is a fresh token, with all else that a machine needs to join.
type Join struct {
	Discovery
	Token   Token
	Expires time.Time
	// Lease is its id in the lease tracker.
	Lease string
}

// PrepareJoin makes a token for one run. The lease comes first, so that a token whose reply is lost or interrupted is
// revoked too.
func PrepareJoin(ctx context.Context, client *kube.Client, ttl time.Duration, leases *lease.Tracker) (Join, error) {
	discovery, err := Discover(ctx, client)
	if err != nil {
		return Join{}, err
	}
	token := NewToken()
	// A revocation waits for the write, or it might find nothing yet.
	var writing sync.Mutex
	writing.Lock()
	defer writing.Unlock()
	id := leases.Add(func(ctx context.Context) error {
		writing.Lock()
		defer writing.Unlock()
		return token.Revoke(ctx, client)
	})
	issued, err := Issue(ctx, client, token, ttl, IssuedToken{})
	return Join{Discovery: discovery, Token: token, Expires: issued.Expires, Lease: id}, err
}
