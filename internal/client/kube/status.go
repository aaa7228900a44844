package kube

import (
	"encoding/json"
	"errors"
	"net/http"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"terraform-provider-farrier/internal/base/failure"
	"terraform-provider-farrier/internal/client/transport"
)

// Causes returns the fields that the API server blamed, if err is its refusal. The Field of a conflict between field
// managers is not redacted, so that it can be compared. Show its Message, which starts with the redacted one.
func Causes(err error) []metav1.StatusCause {
	if refusal, ok := errors.AsType[*apierrors.StatusError](err); ok && refusal.ErrStatus.Details != nil {
		return refusal.ErrStatus.Details.Causes
	}
	return nil
}

// NamespaceMissing reports whether a write to a namespaced object failed because its namespace does not exist.
func NamespaceMissing(err error) bool {
	_, ok := errors.AsType[namespaceMissingError](err)
	return ok && failure.Is(err, failure.Gone)
}

// namespaceMissingError marks a 404 for the namespace of the requested object, as opposed to one for a requested
// Namespace. The server's replies are the same.
type namespaceMissingError struct{ error }

func (e namespaceMissingError) Unwrap() error { return e.error }

// namesNamespace reports whether err is the API server's 404 for a Namespace.
func namesNamespace(err error) bool {
	refusal, ok := errors.AsType[*apierrors.StatusError](err)
	if !ok || !failure.Is(err, failure.Gone) {
		return false
	}
	return refusal.ErrStatus.Details.Group == "" && refusal.ErrStatus.Details.Kind == "namespaces"
}

// errNoSuchPath marks a 404 that names no object. The API server sends it for a kind that it does not serve, and a
// proxy for anything at all, so only discovery can tell them apart.
var errNoSuchPath = errors.New("no such path")

func (r Request) replyError(reply *http.Response, body []byte) error {
	var status metav1.Status
	isStatus := json.Unmarshal(body, &status) == nil && status.Kind == "Status"
	if !isStatus && r.ClassifyError != nil {
		if err := r.ClassifyError(reply, body); err != nil {
			return err
		}
	}
	namesObject := isStatus && status.Details != nil && status.Details.Name != ""
	if reply.StatusCode == http.StatusNotFound && !namesObject {
		proxyErr := transport.ProxyError(reply, body)
		if strings.HasPrefix(r.Path, "/apis/") {
			return failure.New(failure.Unreachable, "%w: %w", errNoSuchPath, proxyErr.Err)
		}
		return proxyErr
	}
	if !isStatus {
		return transport.ProxyError(reply, []byte(RedactValues(string(body), r.Sensitive)))
	}

	status.Code = int32(reply.StatusCode)
	refusal := &apierrors.StatusError{ErrStatus: r.redaction().status(status)}
	if status.Code == http.StatusUnauthorized {
		refusal.ErrStatus.Message = "the server rejected the credentials (401); check that those in the provider block are right and have not expired"
	}
	classified := failure.FromReply(reply, true, refusal)
	// Server-side apply refuses a misspelt or mistyped field with a 500 that has no reason. Retrying would not help,
	// unlike with etcd's errors, which have no reason either.
	isApply := r.ContentType == string(types.ApplyPatchType)
	unexplained := status.Code == http.StatusInternalServerError && status.Reason == metav1.StatusReasonUnknown
	fromEtcd := strings.HasPrefix(status.Message, "etcdserver:")
	if isApply && unexplained && !fromEtcd {
		classified.Transient = false
	}
	return classified
}
