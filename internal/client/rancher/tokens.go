package rancher

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync"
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
	// ForV3 says that the holder will call /v3/tokens, as the rancher2 provider does. Before 2.15, an
	// ext.cattle.io token cannot.
	ForV3 bool
}

// Token is a short-lived token.
type Token struct {
	Bearer string
	// TTL is what Rancher granted, which it may have cut.
	TTL       time.Duration
	ExpiresAt time.Time
	// Lease is its id in the book.
	Lease string

	name, clusterID string
}

var errUnscoped = errors.New("this Rancher did not limit the token to the cluster")

// NewToken makes a token. Its lease is in the book before Rancher is asked, so that even a token whose reply never
// arrived is revoked with the others.
func (c *Client) NewToken(ctx context.Context, request TokenRequest, book *lease.Tracker) (token Token, err error) {
	apis, err := c.tokenAPIs(ctx, request)
	if err != nil {
		return Token{}, fmt.Errorf("creating a Rancher token: %w", err)
	}
	ctx, cancel := transport.WithGracePeriod(ctx)
	defer cancel()
	for _, api := range apis {
		m := &minting{api: api, attempts: attempts{description: describe(request.Purpose)}}
		if token, err = m.mint(ctx, request, book); err == nil {
			return token, nil
		}
		if !unserved(err) {
			break
		}
	}
	return Token{}, fmt.Errorf("creating a Rancher token: %w", err)
}

// tokenAPIs gives the APIs that can meet a request, the better one first.
func (c *Client) tokenAPIs(ctx context.Context, request TokenRequest) ([]tokenAPI, error) {
	var extFits uint = 12
	switch {
	case request.ForV3:
		extFits = 15
	case request.ClusterID != "":
		extFits = 13 // 2.12 drops the scope without a word.
	}
	tooOld, err := c.olderThan(ctx, 2, extFits)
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

// unserved reports whether another API may succeed: this one is turned off, not granted to the user, or its
// aggregated server is down.
func unserved(err error) bool {
	switch StatusCode(err) {
	case http.StatusNotFound, http.StatusMethodNotAllowed, http.StatusForbidden, http.StatusServiceUnavailable, http.StatusOK:
		return true
	}
	return errors.Is(err, errUnscoped)
}

// minting is the making of one token, and what revoking it needs.
type minting struct {
	api tokenAPI
	attempts

	mu   sync.Mutex // held while Rancher is being asked, so that revoke waits for the answer
	name string
}

func (m *minting) mint(ctx context.Context, request TokenRequest, book *lease.Tracker) (Token, error) {
	m.mu.Lock()
	id := book.Add(m.revoke)
	token, err := m.api.create(ctx, request, &m.attempts)
	m.name = token.name
	m.mu.Unlock()

	switch {
	case err != nil:
		return Token{}, err
	case token.name == "" || token.Bearer == "":
		m.lose()
		return Token{}, errors.New("the reply has no token")
	case token.clusterID != request.ClusterID:
		return Token{}, errors.Join(errUnscoped, book.Release(ctx, id))
	}
	token.Lease = id
	return token, nil
}

func (m *minting) revoke(ctx context.Context) (err error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.name != "" {
		err = m.api.delete(ctx, m.name)
	}
	if err = errors.Join(err, m.sweep(ctx, m.api, m.name)); err != nil {
		return fmt.Errorf("revoking the Rancher token described as %q: %w", m.description, err)
	}
	return nil
}
