package kube

import (
	"encoding/json"
	"errors"
	"net/http"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"terraform-provider-farrier/internal/base/failure"
	"terraform-provider-farrier/internal/client/transport"
)

// StatusError is the API server's own refusal, with all quoted content taken out. The predicates of
// k8s.io/apimachinery/pkg/api/errors, such as IsConflict, IsAlreadyExists and IsInvalid, work on it.
// Whether something is gone is failure.Is's to say, and not IsNotFound's.
type StatusError struct{ status metav1.Status }

// Status implements apierrors.APIStatus.
func (e *StatusError) Status() metav1.Status { return e.status }

func (e *StatusError) Error() string {
	if e.status.Code == http.StatusUnauthorized {
		return "the server rejected the credentials (401); check that those in the provider block are right and have not expired"
	}
	return e.status.Message
}

// Causes gives the fields that the API server blamed, if err is its refusal.
func Causes(err error) []metav1.StatusCause {
	if refusal, ok := errors.AsType[*StatusError](err); ok && refusal.status.Details != nil {
		return refusal.status.Details.Causes
	}
	return nil
}

// NamespaceMissing reports whether a write to a namespaced object failed for want of its namespace.
func NamespaceMissing(err error) bool {
	_, ok := errors.AsType[namespaceMissingError](err)
	return ok && failure.Is(err, failure.Gone)
}

// namespaceMissingError marks a 404 for the namespace around the asked object. A Namespace's own 404 reads the same.
type namespaceMissingError struct{ error }

func (e namespaceMissingError) Unwrap() error { return e.error }

// namesNamespace reports whether err is the API server's 404 for a Namespace.
func namesNamespace(err error) bool {
	refusal, ok := errors.AsType[*StatusError](err)
	if !ok || !failure.Is(err, failure.Gone) {
		return false
	}
	return refusal.status.Details.Group == "" && refusal.status.Details.Kind == "namespaces"
}

// errNoSuchPath marks a 404 that names no object. The API server sends it for a kind that it does not serve, and a
// proxy for anything at all, so only discovery can tell them apart.
var errNoSuchPath = errors.New("no such path")

func replyError(request Request, reply *http.Response, body []byte) error {
	var status metav1.Status
	isStatus := json.Unmarshal(body, &status) == nil && status.Kind == "Status"
	if !isStatus && request.ClassifyError != nil {
		if err := request.ClassifyError(reply, body); err != nil {
			return err
		}
	}
	if reply.StatusCode == http.StatusNotFound && (!isStatus || status.Details == nil || status.Details.Name == "") {
		foreign := transport.ProxyError(reply, body)
		if strings.HasPrefix(request.Path, "/apis/") {
			return failure.New(failure.Unreachable, "%w: %w", errNoSuchPath, foreign.Err)
		}
		return foreign
	}
	if !isStatus {
		return transport.ProxyError(reply, []byte(hide(string(body), request.Sensitive)))
	}

	status.Code = int32(reply.StatusCode)
	classified := failure.FromReply(reply, true, &StatusError{redact(status, request.Sensitive)})
	// Server-side apply refuses a misspelt or mistyped field with a 500 that has no reason, as etcd's errors have none.
	if request.ContentType == string(types.ApplyPatchType) && status.Code == http.StatusInternalServerError &&
		status.Reason == metav1.StatusReasonUnknown && !strings.HasPrefix(status.Message, "etcdserver:") {
		classified.Transient = false
	}
	return classified
}
