// Package transport is the HTTP handling that the Kubernetes and Rancher clients share: a timeout for each request,
// retries, and a circuit breaker. An Endpoint caches its server's outage, so that a dead server costs one short timeout
// and not one for each resource.
package transport

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"log"
	"net/http"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"terraform-provider-farrier/internal/base/failure"
	"terraform-provider-farrier/internal/base/retry"
)

const (
	firstReplyTimeout = 10 * time.Second
	// An API server ends its own requests after a minute, and its error is better than ours.
	replyTimeout = 70 * time.Second
)

// timeout returns how long the next request may wait for its reply. It is raised through the environment and not the
// configuration, because it depends on the machine and its network.
func (e *Endpoint) timeout() (time.Duration, error) {
	const variable = "FARRIER_CONNECT_TIMEOUT"
	first, err := time.ParseDuration(cmp.Or(os.Getenv(variable), firstReplyTimeout.String()))
	switch {
	case err != nil || first <= 0:
		return 0, fmt.Errorf("%s must be a positive duration, such as 30s", variable)
	case e.answered.Load():
		return max(first, replyTimeout), nil
	}
	return first, nil
}

// Endpoint is the health of one server. The zero value is ready for use.
type Endpoint struct {
	answered atomic.Bool

	mu     sync.Mutex
	outage error
	// outlasted is the largest retry budget that the outage has used up.
	outlasted time.Duration
}

// Answered reports whether the server has ever replied.
func (e *Endpoint) Answered() bool { return e.answered.Load() }

type ignoreOutageKey struct{}

// IgnoreCachedOutage makes calls try a server even if it is known to be down, for a caller that waits for it to return.
func IgnoreCachedOutage(ctx context.Context) context.Context {
	return context.WithValue(ctx, ignoreOutageKey{}, true)
}

// Call runs attempt with retries. Once an outage has used up one caller's retry budget, callers with no larger budget
// fail at once.
func (e *Endpoint) Call(ctx context.Context, attempt func() error) error {
	return e.CallAndConfirm(ctx, attempt, func(err error) error { return err })
}

// CallAndConfirm is Call for a server that can fail in part. confirm may reclassify the last failure before it is cached
// as an outage.
func (e *Endpoint) CallAndConfirm(ctx context.Context, attempt func() error, confirm func(error) error) error {
	budget := retry.Budget(ctx)
	e.mu.Lock()
	outage, outlasted := e.outage, e.outlasted
	e.mu.Unlock()
	if outage != nil && budget <= outlasted && ctx.Value(ignoreOutageKey{}) == nil {
		return outage
	}

	err := retry.Do(ctx, attempt)
	if err != nil {
		err = confirm(err)
	}

	e.mu.Lock()
	defer e.mu.Unlock()
	switch {
	case ctx.Err() != nil:
	case err != nil && failure.Of(err).Outage:
		e.outage, e.outlasted = err, max(e.outlasted, budget)
	default:
		e.outage, e.outlasted = nil, 0
	}
	return err
}

// Transport gives next a timeout for each request, classifies its failures, and logs it without headers or body.
// Put it beneath any wrapper that fetches credentials, so that their time does not count against the server.
func (e *Endpoint) Transport(next http.RoundTripper) http.RoundTripper {
	return RoundTripper(func(request *http.Request) (*http.Response, error) {
		limit, err := e.timeout()
		if err != nil {
			return nil, err
		}
		ctx, cancel := context.WithCancel(request.Context())
		timer := time.AfterFunc(limit, cancel)
		start := time.Now()
		reply, err := next.RoundTrip(request.WithContext(ctx))
		if err != nil {
			log.Printf("[DEBUG] %s %s%s: %v", request.Method, request.URL.Host, request.URL.Path, err)
			defer cancel()
			timedOut := !timer.Stop()
			switch {
			case request.Context().Err() != nil:
				return nil, failure.New(failure.Unreachable, "no answer from %s: %w", request.URL.Host, context.Cause(request.Context()))
			case timedOut:
				return nil, failure.Outage(fmt.Errorf("no answer from %s within %s", request.URL.Host, limit))
			}
			return nil, failure.FromNetwork(err)
		}
		log.Printf("[DEBUG] %s %s%s: %s in %s", request.Method, request.URL.Host, request.URL.Path, reply.Status, time.Since(start).Round(time.Millisecond))
		e.answered.Store(true)
		timer.Reset(max(limit, replyTimeout))
		reply.Body = &timedBody{ReadCloser: reply.Body, release: func() { timer.Stop(); cancel() }}
		return reply, nil
	})
}

// RoundTripper makes an http.RoundTripper of a function. The clients call round trippers directly and never through
// http.Client, which would follow a redirect and take the credentials along.
type RoundTripper func(*http.Request) (*http.Response, error)

func (f RoundTripper) RoundTrip(request *http.Request) (*http.Response, error) { return f(request) }

type timedBody struct {
	io.ReadCloser
	release func()
}

func (b *timedBody) Close() error {
	defer b.release()
	return b.ReadCloser.Close()
}

// gracePeriod is how long an interrupt waits for the reply to a write.
const gracePeriod = 5 * time.Second

// WithGracePeriod returns a context for a write, which ends a little after ctx. A cancelled write may still take effect,
// and then nothing records what it made. With its reply, the result can be saved in the state, or revoked.
func WithGracePeriod(ctx context.Context) (context.Context, context.CancelFunc) {
	if ctx.Err() != nil {
		return ctx, func() {}
	}
	longer, cancel := context.WithCancelCause(context.WithoutCancel(ctx))
	stop := context.AfterFunc(ctx, func() {
		time.AfterFunc(gracePeriod, func() { cancel(context.Cause(ctx)) })
	})
	return longer, func() { stop(); cancel(context.Canceled) }
}
