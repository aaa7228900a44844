// Package kube is a thin client for one Kubernetes API server, over unstructured objects. client-go supplies the
// transport. Its dynamic client is not used because it reads any 404, a proxy's too, as NotFound,
// follows redirects, and quotes whole objects in errors.
//
// Every method retries transient failures within the context's retry budget (package retry). Every error is
// classified (package failure), names the cluster and the object, and has sensitive values redacted. The predicates of
// k8s.io/apimachinery/pkg/api/errors, such as IsConflict, work on it, but use failure.Is and not IsNotFound.
package kube

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"os"
	"strings"
	"sync/atomic"

	"k8s.io/client-go/rest"
	clienttransport "k8s.io/client-go/transport"

	"terraform-provider-farrier/internal/base/failure"
	"terraform-provider-farrier/internal/base/memo"
	"terraform-provider-farrier/internal/client/transport"
)

// UserAgent marks Farrier's requests in audit logs. As with other providers, TF_APPEND_USER_AGENT adds to it.
var UserAgent = strings.Join(strings.Fields("terraform-provider-farrier "+os.Getenv("TF_APPEND_USER_AGENT")), " ")

// Client talks to one cluster. It is safe for concurrent use, and has no rate limit of its own.
type Client struct {
	name string
	*connection
}

// connection is what the clients of one cluster share, whatever name each has for it.
type connection struct {
	server    string
	trust     Trust
	anonymous *rest.Config
	transport http.RoundTripper
	oidc      *oidcLogin
	endpoint  transport.Endpoint
	discovery discovery
	cache     readCache
	reviews   memo.Map[resourceAttributes, bool]

	explainOutage func(context.Context, error) error
}

// New makes a client without contacting the cluster. The name is the user's, for messages.
func New(name string, config *rest.Config) (*Client, error) {
	c := &Client{name: name, connection: &connection{anonymous: rest.AnonymousClientConfig(config)}}
	config = rest.CopyConfig(config)
	config.UserAgent = UserAgent
	config.Wrap(c.endpoint.Transport)
	server, _, err := rest.DefaultServerUrlFor(config)
	if err != nil {
		return nil, fmt.Errorf("cluster %q: host: %w", name, err)
	}
	c.server = strings.TrimSuffix(server.String(), "/")
	settings, err := c.transportConfig(config)
	if err != nil {
		return nil, c.withName(err)
	}
	c.transport, err = clienttransport.New(settings)
	if err != nil {
		return nil, fmt.Errorf("cluster %q: check its certificates and keys: %w", name, err)
	}
	// The transport has just read the same files.
	_ = rest.LoadTLSFiles(config)
	c.trust = Trust{CA: string(config.CAData), ServerName: config.ServerName, Insecure: config.Insecure}
	return c, nil
}

// transportConfig puts Farrier's handling of an exec plugin or an auth provider in the place of client-go's.
func (c *Client) transportConfig(config *rest.Config) (*clienttransport.Config, error) {
	static := *config
	static.ExecProvider, static.AuthProvider = nil, nil
	settings, err := static.TransportConfig()
	switch {
	case err != nil:
		return nil, err
	case config.ExecProvider != nil:
		plugin, err := execPluginFor(config)
		if err != nil {
			return nil, err
		}
		plugin.install(settings)
	case config.AuthProvider != nil:
		c.oidc, err = oidcLoginFor(config)
		if err != nil {
			return nil, err
		}
		settings.Wrap(c.oidc.wrap)
	}
	return settings, nil
}

// WithToken makes a client with the same server, proxy and tunnel, which presents this token and no other credential.
func (c *Client) WithToken(token string) (*Client, error) {
	config := rest.CopyConfig(c.anonymous)
	config.BearerToken = token
	return New(c.name, config)
}

// Server is the URL that requests go to. It does not identify the cluster: every RKE2 behind SSH is at 127.0.0.1:6443.
func (c *Client) Server() string { return c.server }

// Trust is how a server's certificate is verified. An empty CA means the system's.
type Trust struct {
	CA, ServerName string
	Insecure       bool
}

// Trust tells how this client verifies Server. For a Rancher cluster, ask the Rancher client.
func (c *Client) Trust() Trust { return c.trust }

// Request is a request for any path of the server.
type Request struct {
	Method string
	// Path starts with a slash, and is already escaped.
	Path  string
	Query url.Values
	// ContentType and Accept are JSON's unless set.
	ContentType, Accept string
	Body                []byte
	// NonIdempotent says that the request must not take effect twice, so it is not retried after a lost reply.
	NonIdempotent bool
	// Sensitive lists values to redact from errors and warnings.
	Sensitive []string
	// ClassifyError, if set, handles error replies that are not a Status, for paths outside the Kubernetes API.
	// If it returns nil, the reply is taken to come from a proxy.
	ClassifyError func(reply *http.Response, body []byte) error

	// about is the object or the collection that Path leads to, if any.
	about Ref
}

// Do sends a request and gives the body of a successful reply. Its errors name the cluster but no object.
func (c *Client) Do(ctx context.Context, request Request) ([]byte, error) {
	body, err := c.do(ctx, request)
	if errors.Is(err, errNoSuchPath) {
		err = c.confirmOutage(ctx, request.Path, err)
	}
	return body, c.withName(err)
}

func (c *Client) do(ctx context.Context, request Request) (body []byte, err error) {
	var connected atomic.Bool
	traced := httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{GotConn: func(httptrace.GotConnInfo) { connected.Store(true) }})
	attempt := func() (err error) {
		connected.Store(false)
		body, err = c.attempt(traced, request)
		mayHaveActed := err != nil && failure.Of(err).Transient && !failure.Of(err).Unsent
		if request.NonIdempotent && mayHaveActed {
			return failure.New(failure.Of(err).Kind, "%w", err) // Not transient, so it is not retried.
		}
		return err
	}
	confirm := func(err error) error {
		// A probe would get no connection either, and a missing path is most often a kind that is not installed.
		if !connected.Load() || errors.Is(err, errNoSuchPath) {
			return err
		}
		return c.confirmOutage(ctx, request.Path, err)
	}
	err = c.endpoint.CallAndConfirm(ctx, attempt, confirm)
	return body, err
}

// attempt sends a request once, and gives the body of a successful reply. An interrupt lets a write finish.
func (c *Client) attempt(ctx context.Context, request Request) ([]byte, error) {
	if request.Method != http.MethodGet && !request.Query.Has("dryRun") {
		longer, cancel := transport.WithGracePeriod(ctx)
		defer cancel()
		ctx = longer
	}
	reply, err := c.send(ctx, request) //nolint:bodyclose // ReadBody closes it.
	if err != nil {
		return nil, err
	}
	body, err := transport.ReadBody(reply)
	c.reportWarnings(ctx, request, reply.Header, body)
	return body, err
}

// send makes one attempt, and gives only a successful reply.
func (c *Client) send(ctx context.Context, request Request) (*http.Response, error) {
	reply, err := c.roundTrip(ctx, request)
	if err == nil && reply.StatusCode == http.StatusUnauthorized {
		// A 401 makes the next request run the exec plugin again.
		reply.Body.Close()
		reply, err = c.roundTrip(ctx, request)
	}
	if c.oidc != nil && c.oidc.caution() != "" {
		c.warn(ctx, Warning{Text: c.oidc.caution()})
	}
	if err != nil {
		return nil, err
	}
	return transport.RequireSuccess(reply, func(reply *http.Response, body []byte) error {
		c.reportWarnings(ctx, request, reply.Header, nil)
		return request.replyError(reply, body)
	})
}

func (c *Client) roundTrip(ctx context.Context, request Request) (*http.Response, error) {
	target := c.server + request.Path
	if len(request.Query) > 0 {
		target += "?" + request.Query.Encode()
	}
	outgoing, err := http.NewRequestWithContext(ctx, request.Method, target, bytes.NewReader(request.Body))
	if err != nil {
		return nil, err
	}
	outgoing.Header.Set("Accept", cmp.Or(request.Accept, "application/json"))
	if request.ContentType != "" {
		outgoing.Header.Set("Content-Type", request.ContentType)
	} else if request.Body != nil {
		outgoing.Header.Set("Content-Type", "application/json")
	}
	return c.transport.RoundTrip(outgoing)
}
