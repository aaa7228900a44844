package rancher

import (
	"cmp"
	"context"
	"net/http"
	"net/url"
	"time"

	"terraform-provider-farrier/internal/base/failure"
)

// tokenAPI is one of Rancher's two stores of tokens.
type tokenAPI interface {
	create(ctx context.Context, request TokenRequest, tries *tokenAttempts) (Token, error)
	// delete succeeds if the token is already gone.
	delete(ctx context.Context, name string) error
	// list gives the descriptions of the user's tokens, by name.
	list(ctx context.Context) (map[string]string, error)
}

// v3Tokens is served by every release, and deprecated from 2.14.
type v3Tokens struct{ *Client }

const v3TokensPath = "/v3/tokens"

type v3Token struct {
	ID, Token, Description, ClusterID, Created string
	TTL                                        int64
}

func (t v3Token) id() string { return t.ID }

func (c v3Tokens) create(ctx context.Context, request TokenRequest, tries *tokenAttempts) (Token, error) {
	body := map[string]any{"type": "token", "description": tries.description, "ttl": request.TTL.Milliseconds()}
	if request.ClusterID != "" {
		body["clusterId"] = request.ClusterID
	}
	var made v3Token
	asked := time.Now()
	err := c.Do(ctx, Request{Method: http.MethodPost, Path: v3TokensPath, Body: body, onLostReply: tries.markLost}, &made)
	// The reply's expiresAt is empty.
	ttl := time.Duration(made.TTL) * time.Millisecond
	created, _ := time.Parse(time.RFC3339, made.Created)
	return Token{Bearer: made.Token, TTL: ttl, ExpiresAt: cmp.Or(created, asked).Add(ttl), name: made.ID, clusterID: made.ClusterID}, err
}

func (c v3Tokens) delete(ctx context.Context, name string) error {
	return c.deleteToken(ctx, v3TokensPath, name)
}

func (c v3Tokens) list(ctx context.Context) (map[string]string, error) {
	tokens, err := list[v3Token](ctx, c.Client, v3TokensPath, nil)
	descriptions := map[string]string{}
	for _, token := range tokens {
		descriptions[token.ID] = token.Description
	}
	return descriptions, err
}

// extTokens is served from 2.12.
type extTokens struct{ *Client }

const (
	extTokensPath = "/apis/ext.cattle.io/v1/tokens"
	extPrefix     = "ext/"
)

type extToken struct {
	Metadata struct{ Name string }
	Spec     struct {
		Description, ClusterName string
		TTL                      int64
	}
	Status struct{ Value, ExpiresAt string }
}

func (c extTokens) create(ctx context.Context, request TokenRequest, tries *tokenAttempts) (Token, error) {
	spec := map[string]any{"description": tries.description, "ttl": request.TTL.Milliseconds()}
	if request.ClusterID != "" {
		spec["clusterName"] = request.ClusterID
	}
	body := map[string]any{"apiVersion": "ext.cattle.io/v1", "kind": "Token", "spec": spec}
	var made extToken
	asked := time.Now()
	err := c.Do(ctx, Request{Method: http.MethodPost, Path: extTokensPath, Body: body, onLostReply: tries.markLost}, &made)

	token := Token{TTL: time.Duration(made.Spec.TTL) * time.Millisecond, name: made.Metadata.Name, clusterID: made.Spec.ClusterName}
	expiry, _ := time.Parse(time.RFC3339, made.Status.ExpiresAt)
	token.ExpiresAt = cmp.Or(expiry, asked.Add(token.TTL))
	if made.Status.Value != "" {
		// 2.12 has no status.bearerToken, which is made in this way.
		token.Bearer = extPrefix + token.name + ":" + made.Status.Value
	}
	return token, err
}

func (c extTokens) delete(ctx context.Context, name string) error {
	return c.deleteToken(ctx, extTokensPath, name)
}

func (c extTokens) list(ctx context.Context) (map[string]string, error) {
	var tokens struct{ Items []extToken }
	err := c.Get(ctx, extTokensPath, &tokens)
	descriptions := map[string]string{}
	for _, token := range tokens.Items {
		descriptions[token.Metadata.Name] = token.Spec.Description
	}
	return descriptions, err
}

// deleteToken acts as the provider's user, because a scoped token cannot delete itself.
func (c *Client) deleteToken(ctx context.Context, collection, name string) error {
	return failure.Unless(c.Do(ctx, Request{Method: http.MethodDelete, Path: collection + "/" + url.PathEscape(name)}, nil), failure.Gone)
}
