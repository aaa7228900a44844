// Package transport is what the Kubernetes and Rancher clients share: time limits for each request, retries, and the
// memory of an outage, by which a dead server costs one short timeout and not one for each resource.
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
	firstAnswer = 10 * time.Second
	// An API server ends its own requests after a minute, and its error is better than ours.
	laterAnswer = 70 * time.Second
)

// limit gives the time that the next request has for its reply. Only the environment can allow more than usual, since
// that is a matter of the machine and its network, and not of the configuration.
func (e *Endpoint) limit() (time.Duration, error) {
	const variable = "FARRIER_CONNECT_TIMEOUT"
	first, err := time.ParseDuration(cmp.Or(os.Getenv(variable), firstAnswer.String()))
	switch {
	case err != nil || first <= 0:
		return 0, fmt.Errorf("%s must be a positive duration, such as 30s", variable)
	case e.answered.Load():
		return max(first, laterAnswer), nil
	}
	return first, nil
}

// Endpoint is the health of one server. The zero value is ready for use.
type Endpoint struct {
	answered atomic.Bool

	mu     sync.Mutex
	outage error
	borne  time.Duration // the patience that the outage has outlasted
}

// Answered reports whether the server has ever replied.
func (e *Endpoint) Answered() bool { return e.answered.Load() }

type insistKey struct{}

// IgnoreCachedOutage makes calls try a server whatever is remembered of it. It is for a caller that waits for an outage to end.
func IgnoreCachedOutage(ctx context.Context) context.Context {
	return context.WithValue(ctx, insistKey{}, true)
}

// Call runs attempt with retries. After an outage has outlasted one caller, callers with no more patience fail at once.
// With once, attempt is repeated only where the server surely did not act.
func (e *Endpoint) Call(ctx context.Context, once bool, attempt func() error) error {
	return e.CallAndConfirm(ctx, once, attempt, func(err error) error { return err })
}

// CallAndConfirm is Call for a server of which only a part may fail. confirm classifies the last failure anew, before
// any other caller can take it for an outage.
func (e *Endpoint) CallAndConfirm(ctx context.Context, once bool, attempt func() error, confirm func(error) error) error {
	patience := retry.Budget(ctx)
	e.mu.Lock()
	outage, borne := e.outage, e.borne
	e.mu.Unlock()
	if outage != nil && patience <= borne && ctx.Value(insistKey{}) == nil {
		return outage
	}

	err := retry.Do(ctx, func() error {
		err := attempt()
		if once && err != nil && failure.Of(err).Transient && !failure.Of(err).Unsent {
			return failure.New(failure.Of(err).Kind, "%w", err)
		}
		return err
	})
	if err != nil {
		err = confirm(err)
	}

	e.mu.Lock()
	defer e.mu.Unlock()
	switch {
	case ctx.Err() != nil:
	case err != nil && failure.Of(err).Outage:
		e.outage, e.borne = err, max(e.borne, patience)
	default:
		e.outage, e.borne = nil, 0
	}
	return err
}

// Transport gives next a time limit for each request, classifies its failures, and logs it without headers or body.
// It belongs beneath any wrapper that fetches credentials, whose time is not the server's.
func (e *Endpoint) Transport(next http.RoundTripper) http.RoundTripper {
	return RoundTripper(func(request *http.Request) (*http.Response, error) {
		limit, err := e.limit()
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
			switch late := !timer.Stop(); {
			case request.Context().Err() != nil:
				return nil, failure.New(failure.Unreachable, "no answer from %s: %w", request.URL.Host, context.Cause(request.Context()))
			case late:
				return nil, failure.Outage(fmt.Errorf("no answer from %s within %s", request.URL.Host, limit))
			}
			return nil, failure.FromNetwork(err)
		}
		log.Printf("[DEBUG] %s %s%s: %s in %s", request.Method, request.URL.Host, request.URL.Path, reply.Status, time.Since(start).Round(time.Millisecond))
		e.answered.Store(true)
		timer.Reset(max(limit, laterAnswer))
		reply.Body = &timedBody{ReadCloser: reply.Body, release: func() { timer.Stop(); cancel() }}
		return reply, nil
	})
}

// RoundTripper makes an http.RoundTripper of a function. The clients call round trippers directly and never through
// http.Client, which would follow a redirect and take the credentials along.
type RoundTripper func(*http.Request) (*http.Response, error)

// RoundTrip implements http.RoundTripper.
func (f RoundTripper) RoundTrip(request *http.Request) (*http.Response, error) { return f(request) }

type timedBody struct {
	io.ReadCloser
	release func()
}

func (b *timedBody) Close() error {
	defer b.release()
	return b.ReadCloser.Close()
}
