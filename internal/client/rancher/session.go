package rancher

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"terraform-provider-farrier/internal/base/failure"
	"terraform-provider-farrier/internal/client/transport"
)

// token gives the provider's bearer token, logging in on first use.
func (c *Client) token(ctx context.Context) (string, error) {
	switch {
	case c.config.TokenKey != "":
		return trimFileText(c.config.TokenKey), nil
	case c.config.AccessKey != "":
		return trimFileText(c.config.AccessKey) + ":" + trimFileText(c.config.SecretKey), nil
	}
	return c.session.Get(ctx, struct{}{}, func() (string, error) { return c.login(ctx) })
}

func (c *Client) login(ctx context.Context) (string, error) {
	var session struct{ Token string }
	credentials := map[string]string{
		"type": "localProvider", "username": c.config.Username, "password": c.config.Password, "description": c.logins.description,
	}
	ctx, cancel := transport.WithGracePeriod(ctx)
	defer cancel()
	err := c.postWithFallback(ctx, "", Request{Body: credentials, onLostReply: c.logins.markLost}, &session, "/v1-public/login", "/v3-public/localProviders/local?action=login")
	if err == nil && session.Token == "" {
		err = errors.New("the reply has no token")
	} else if failure.Is(err, failure.Gone) {
		err = wrongAPIURL(err)
	}
	if err != nil {
		return "", fmt.Errorf("logging in to Rancher: %w", err)
	}
	return session.Token, nil
}

// Logout ends the session of a username login. It never touches an API key, which Rancher's logout would delete.
// A later request logs in again.
func (c *Client) Logout(ctx context.Context) error {
	// A login that is under way would be left open.
	token, ok := c.session.Await(ctx, struct{}{})
	if !ok {
		return nil
	}
	ctx = transport.IgnoreCachedOutage(ctx) // The run may have failed on an outage that is over by now.
	name, _, _ := strings.Cut(token, ":")
	orphansErr := c.logins.deleteOrphans(ctx, v3Tokens{c}, name)
	c.session.Forget(struct{}{})
	err := c.postWithFallback(ctx, token, Request{}, nil, "/v1/logout", "/v3/tokens?action=logout")
	if StatusCode(err) == http.StatusUnauthorized {
		return orphansErr // The session has ended already, as after a lost reply.
	}
	if err != nil {
		// Keep the session for another attempt.
		_, _ = c.session.Get(ctx, struct{}{}, func() (string, error) { return token, nil })
	}
	return errors.Join(orphansErr, err)
}

// postWithFallback posts to the route of Rancher 2.13 and later, and then to the older one, which newer versions can turn
// off. An older Rancher answers an unknown route with 404, 405, its UI's page (200) or, without a token, 401.
func (c *Client) postWithFallback(ctx context.Context, token string, request Request, result any, newer, older string) error {
	request.Method, request.Path = http.MethodPost, newer
	err := c.doAs(ctx, token, request, result)
	switch StatusCode(err) {
	case http.StatusNotFound, http.StatusMethodNotAllowed, http.StatusOK, http.StatusUnauthorized:
		request.Path = older
		second := c.doAs(ctx, token, request, result)
		if StatusCode(second) != http.StatusNotFound {
			return second
		}
	}
	return err
}
