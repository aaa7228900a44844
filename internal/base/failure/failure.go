// Package failure says what a failure means for the run. Everything that decides whether to drop state, to retry or
// to skip a cluster asks here, and never reads a status code or a message itself.
package failure

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
)

type Kind int

const (
	// Refused means that the request or the configuration is wrong. It is the kind of every unclassified error.
	Refused Kind = iota
	// Gone means an authoritative NotFound: from the API server for an object, or from Rancher's own API for a cluster.
	Gone
	// Forbidden means that the credential was rejected or lacks a right.
	Forbidden
	// Unreachable means that there was no answer, or only a proxy's, so nothing is known about the object.
	Unreachable
	// Unknown means that the connection depends on values that are not known until apply.
	Unknown
)

func (k Kind) String() string {
	return [...]string{"refused", "gone", "forbidden", "unreachable", "not yet known"}[k]
}

// Error is a classified failure. Where several wrap each other, the outermost decides.
type Error struct {
	Kind Kind
	Err  error
	// Transient says that the same request may succeed later.
	Transient bool
	// Starting says that the cluster is known to be on its way up, so a write waits for it to the end of its timeout.
	Starting bool
	// Outage says that the whole endpoint failed, and not just this request.
	Outage bool
	// ServerUp says that the server is known to answer, so only this request, or one of its APIs, has failed.
	ServerUp bool
	// BadCredential says that a Forbidden is about the credential itself, and so tells nothing of its user's rights.
	BadCredential bool
	// Unsent says that the server surely did not act, so even a request that must not happen twice can be repeated.
	Unsent bool
	// After is the pause that the server asked for.
	After time.Duration
}

func (e *Error) Error() string { return e.Err.Error() }
func (e *Error) Unwrap() error { return e.Err }

// New makes a failure of the given kind. The format is fmt.Errorf's.
func New(kind Kind, format string, args ...any) error {
	return &Error{Kind: kind, Err: fmt.Errorf(format, args...)}
}

// Outage marks err as a transient failure of the whole endpoint.
func Outage(err error) *Error {
	return &Error{Kind: Unreachable, Err: err, Transient: true, Outage: true}
}

// Of gives the classification of a non-nil error.
func Of(err error) Error {
	if classified, ok := errors.AsType[*Error](err); ok {
		return *classified
	}
	return Error{Err: err}
}

func Is(err error, kind Kind) bool {
	return err != nil && Of(err).Kind == kind
}

// Down reports whether err says that the whole server is unavailable, and not just busy or without one of its APIs.
// Only then may when_unreachable skip its cluster.
func Down(err error) bool { return Is(err, Unreachable) && !Of(err).ServerUp }

// Dead is Down, except for a 5xx from the API server itself, which shows that it is alive. Only then may
// when_unreachable forget its cluster.
func Dead(err error) bool {
	if !Down(err) {
		return false
	}
	classified := Of(err)
	return classified.Outage || classified.Starting || !classified.Transient
}

// Unless gives nil for a failure of the given kind, and err otherwise.
func Unless(err error, kind Kind) error {
	if Is(err, kind) {
		return nil
	}
	return err
}

// IsDenied reports whether the user lacks a right. Only then may a step do without what it asked for: a credential that
// has expired is Forbidden too.
func IsDenied(err error) bool { return Is(err, Forbidden) && !Of(err).BadCredential }

// UnlessDenied gives nil if the user lacks a right, and err otherwise.
func UnlessDenied(err error) error {
	if IsDenied(err) {
		return nil
	}
	return err
}

// IsInconclusive reports whether the server may have carried out a request that failed. A 401 counts, because the client
// retries after a lost reply, and the credential may have expired in between.
func IsInconclusive(ctx context.Context, err error) bool {
	if err == nil {
		return false
	}
	noAnswer := ctx.Err() != nil || Is(err, Unreachable)
	return noAnswer || Of(err).Transient || apierrors.IsUnauthorized(err)
}

// Sentence dresses a Go error as Terraform's messages are.
func Sentence(err error) string {
	text := err.Error()
	if rest, ok := strings.CutPrefix(text, `cluster "`); ok {
		text = `Cluster "` + rest
	}
	last, _ := utf8.DecodeLastRuneInString(text)
	isFinished := last == '.' || unicode.IsSpace(last) || strings.Contains(text, "\n")
	if isFinished {
		return text
	}
	return text + "."
}
