package rancher

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"

	"terraform-provider-farrier/internal/base/failure"
	"terraform-provider-farrier/internal/client/transport"
)

// replyError is an error reply to a call of Rancher's API, from Rancher or from a proxy before it.
type replyError struct {
	StatusCode int
	err        error
}

func (e *replyError) Error() string { return e.err.Error() }

// StatusCode gives the HTTP status behind err, or zero. It is for choosing between routes that differ by version;
// what a failure means is failure.Is's to say.
func StatusCode(err error) int {
	if reply, ok := errors.AsType[*replyError](err); ok {
		return reply.StatusCode
	}
	return 0
}

func classify(reply *http.Response, body []byte) error {
	// Norman's errors have a type. Those of Rancher's Kubernetes APIs are a Status, which names a missing object.
	var own struct {
		Type, Kind, Message, FieldName string
		Details                        struct{ Name string }
	}
	_ = json.Unmarshal(body, &own) // Anything else is a proxy's.
	notFound := reply.StatusCode == http.StatusNotFound
	if own.Type != "error" && (own.Kind != "Status" || notFound && own.Details.Name == "") {
		foreign := transport.ProxyError(reply, body)
		foreign.Err = &replyError{StatusCode: reply.StatusCode, err: foreign.Err}
		// Older versions lack some routes, and that should be found out at once.
		foreign.Transient, foreign.Outage = foreign.Transient && !notFound, foreign.Outage && !notFound
		return foreign
	}

	err := fmt.Errorf("%s: %s", reply.Status, own.Message)
	if own.FieldName != "" {
		err = fmt.Errorf("%w (%s)", err, own.FieldName)
	}
	if reply.StatusCode == http.StatusUnauthorized {
		err = fmt.Errorf("%w; check that the credentials in the rancher block are right, have not expired and are not scoped to one cluster", err)
	}
	return failure.FromReply(reply, true, &replyError{StatusCode: reply.StatusCode, err: err})
}

// misdirected is for a 404 that is about the route and not about a cluster. Rancher's APIs give both the same shape,
// and only the latter may drop a cluster's resources from state.
func misdirected(err error) error {
	return failure.New(failure.Unreachable, "%w; check api_url", err)
}
