package rancher

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"terraform-provider-farrier/internal/client/lease"
	"terraform-provider-farrier/internal/client/transport"
)

// TokenRequest asks for a token of the provider's user.
type TokenRequest struct {
	// Purpose goes into the description that Rancher shows.
	Purpose string
	TTL     time.Duration
	// ClusterID, if set, is the only cluster for which the token is good.
	ClusterID string
	// ForV3 says that the token will be used for /v3/tokens, as the rancher2 provider does. Before 2.15, an
	// ext.cattle.io token cannot.
	ForV3 bool
}

type Token struct {
	Bearer string
	// TTL is what Rancher granted, which it may have cut.
	TTL       time.Duration
	ExpiresAt time.Time
	// Lease is its id in the lease tracker.
	Lease string

	name, clusterID string
}

var errUnscoped = errors.New("this Rancher did not limit the token to the cluster")

// NewToken makes a token. Its lease is added before Rancher is asked, so that even a token whose reply never
// arrived is revoked with the others.
func (c *Client) NewToken(ctx context.Context, request TokenRequest, leases *lease.Tracker) (token Token, err error) {
	apis, err := c.tokenAPIs(ctx, request)
	if err != nil {
		return Token{}, fmt.Errorf("creating a Rancher token: %w", err)
	}
	ctx, cancel := transport.WithGracePeriod(ctx)
	defer cancel()
	for _, api := range apis {
		t := &tokenCreation{api: api, tokenAttempts: tokenAttempts{description: uniqueDescription(request.Purpose)}}
		token, err = t.create(ctx, request, leases)
		if err == nil {
			return token, nil
		}
		if !mayFallBack(err) {
			break
		}
	}
	return Token{}, fmt.Errorf("creating a Rancher token: %w", err)
}

// tokenAPIs gives the APIs that can meet a request, the better one first.
func (c *Client) tokenAPIs(ctx context.Context, request TokenRequest) ([]tokenAPI, error) {
	var minMinorForExt uint = 12
	switch {
	case request.ForV3:
		minMinorForExt = 15
	case request.ClusterID != "":
		minMinorForExt = 13 // 2.12 drops the scope silently.
	}
	tooOld, err := c.olderThan(ctx, 2, minMinorForExt)
	if err != nil {
		return nil, err
	}
	if !tooOld {
		return []tokenAPI{extTokens{c}, v3Tokens{c}}, nil
	}
	own, err := c.token(ctx)
	if err != nil || !strings.HasPrefix(own, extPrefix) {
		return []tokenAPI{v3Tokens{c}}, err
	}
	// This Rancher's /v3/tokens refuses the provider's own key.
	unscoped, err := c.olderThan(ctx, 2, 13)
	if unscoped && request.ClusterID != "" {
		err = errors.New("before Rancher 2.13, an ext/ API key cannot make a token for one cluster; give the rancher block a key from /v3/tokens, or a username")
	}
	return []tokenAPI{extTokens{c}}, err
}

// mayFallBack reports whether the other token API may succeed: this one is turned off, is forbidden to the user, ignores
// the scope, or its aggregated server is down.
func mayFallBack(err error) bool {
	switch StatusCode(err) {
	case http.StatusNotFound, http.StatusMethodNotAllowed, http.StatusForbidden, http.StatusServiceUnavailable, http.StatusOK:
		return true
	}
	return errors.Is(err, errUnscoped)
}

// tokenCreation creates one token, and keeps what is needed to revoke it.
type tokenCreation struct {
	api tokenAPI
	tokenAttempts

	mu   sync.Mutex // held while Rancher is being asked, so that revoke waits for the answer
	name string
}

func (t *tokenCreation) create(ctx context.Context, request TokenRequest, leases *lease.Tracker) (Token, error) {
	t.mu.Lock()
	id := leases.Add(t.revoke)
	token, err := t.api.create(ctx, request, &t.tokenAttempts)
	t.name = token.name
	t.mu.Unlock()

	switch {
	case err != nil:
		return Token{}, err
	case token.name == "" || token.Bearer == "":
		t.markLost()
		return Token{}, errors.New("the reply has no token")
	case token.clusterID != request.ClusterID:
		return Token{}, errors.Join(errUnscoped, leases.Release(ctx, id))
	}
	token.Lease = id
	return token, nil
}

func (t *tokenCreation) revoke(ctx context.Context) (err error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.name != "" {
		err = t.api.delete(ctx, t.name)
	}
	if err = errors.Join(err, t.deleteOrphans(ctx, t.api, t.name)); err != nil {
		return fmt.Errorf("revoking the Rancher token described as %q: %w", t.description, err)
	}
	return nil
}

// tokenAttempts tracks the requests for one token. Rancher names tokens itself, so one whose reply was lost can be found
// only by its unique description.
type tokenAttempts struct {
	description string
	lost        atomic.Bool
}

func uniqueDescription(purpose string) string {
	return fmt.Sprintf("Terraform provider Farrier: %s (%s)", purpose, strings.ToLower(rand.Text()[:12]))
}

func (a *tokenAttempts) markLost() { a.lost.Store(true) }

// deleteOrphans deletes the tokens that lost attempts have made, except the named one. If none was lost, it sends nothing.
func (a *tokenAttempts) deleteOrphans(ctx context.Context, api tokenAPI, except string) error {
	if !a.lost.Load() {
		return nil
	}
	descriptions, err := api.list(ctx)
	for name, description := range descriptions {
		if description == a.description && name != except {
			err = errors.Join(err, api.delete(ctx, name))
		}
	}
	return err
}
