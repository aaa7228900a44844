package failure

import (
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"strconv"
	"time"
)

// FromReply classifies an HTTP error reply that err describes. A reply is authoritative if it came from the API server
// or Rancher's own API, and not from a proxy. Only such a reply can mean Gone.
func FromReply(reply *http.Response, authoritative bool, err error) *Error {
	classified := &Error{Err: err}
	switch code := reply.StatusCode; {
	case code == http.StatusUnauthorized, code == http.StatusForbidden:
		classified.Kind, classified.BadCredential = Forbidden, code == http.StatusUnauthorized
	case code == http.StatusNotFound && authoritative:
		classified.Kind = Gone
	case code == http.StatusNotFound:
		classified = Outage(err)
		classified.Unsent = true
	case code == http.StatusTooManyRequests:
		classified = &Error{Kind: Unreachable, Err: err, Transient: true, ServerUp: true, Unsent: true}
	case code == http.StatusInternalServerError && authoritative:
		// The server is up, so when_unreachable must not hide this. A webhook or etcd may still recover.
		classified.Transient = true
	case code >= http.StatusInternalServerError, code == http.StatusRequestTimeout:
		classified = Outage(err)
		classified.Outage = !authoritative
	}
	if seconds, err := strconv.Atoi(reply.Header.Get("Retry-After")); err == nil {
		classified.After = time.Duration(seconds) * time.Second
	}
	return classified
}

// FromNetwork classifies a request that got no reply. A dialer's own classification stands.
func FromNetwork(err error) error {
	if _, ok := errors.AsType[*Error](err); ok {
		return err
	}
	if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return New(Refused, "%w; check the host and the CA certificate in the provider block", err)
	}
	if _, ok := errors.AsType[tls.RecordHeaderError](err); ok {
		return New(Refused, "%w; check the URL's scheme and port", err)
	}
	operation, _ := errors.AsType[*net.OpError](err)
	if operation != nil && operation.Op == "remote error" {
		// crypto/tls does not export the type of a peer's alert.
		if alert := operation.Err.Error(); alert != "tls: internal error" {
			return &Error{Kind: Forbidden, BadCredential: true, Err: fmt.Errorf("the server refused the TLS handshake: %w; check the client certificate", err)}
		}
	}
	classified := Outage(err)
	classified.Unsent = operation != nil && (operation.Op == "dial" || operation.Op == "proxyconnect")
	return classified
}
