package rancher

import (
	"encoding/json"
	"errors"
	"net/http"

	"github.com/rancher/norman/clientbase"

	"terraform-provider-farrier/internal/base/failure"
	"terraform-provider-farrier/internal/client/transport"
)

// StatusCode returns the HTTP status behind err, or zero. It is for choosing between routes that differ by version.
// To learn what a failure means, use failure.Is.
func StatusCode(err error) int {
	if reply, ok := errors.AsType[*clientbase.APIError](err); ok {
		return reply.StatusCode
	}
	return 0
}

// apiError stands in for clientbase.NewAPIError, whose message quotes the whole body, and that may echo a secret.
func apiError(reply *http.Response, message string) error {
	return &clientbase.APIError{StatusCode: reply.StatusCode, Status: reply.Status, Msg: message}
}

// classify turns an error reply, from Rancher or from a proxy in front of it, into a failure.
func classify(reply *http.Response, body []byte) error {
	// Norman has no type that decodes its own error replies: httperror.APIError wants an object where they have a string.
	var decoded struct {
		Type, Kind, Message, FieldName string
		Details                        struct{ Name string }
	}
	_ = json.Unmarshal(body, &decoded) // Anything else is a proxy's.
	notFound := reply.StatusCode == http.StatusNotFound
	unknownRoute := notFound && decoded.Details.Name == ""
	fromNorman := decoded.Type == "error"
	fromKubernetesAPI := decoded.Kind == "Status" && !unknownRoute
	if !fromNorman && !fromKubernetesAPI {
		proxyErr := transport.ProxyError(reply, body)
		proxyErr.Err = apiError(reply, proxyErr.Error())
		if notFound {
			// Older versions lack some routes, and retries would only delay the fallback.
			proxyErr.Transient, proxyErr.Outage = false, false
		}
		return proxyErr
	}

	message := reply.Status + ": " + decoded.Message
	if decoded.FieldName != "" {
		message += " (" + decoded.FieldName + ")"
	}
	if reply.StatusCode == http.StatusUnauthorized {
		message += "; check that the credentials in the rancher block are right, have not expired and are not scoped to one cluster"
	}
	return failure.FromReply(reply, true, apiError(reply, message))
}

// wrongAPIURL reclassifies a 404 that is about the route and not about a cluster. Rancher's replies for the two look
// alike, and only a missing cluster may drop resources from the state.
func wrongAPIURL(err error) error {
	return failure.New(failure.Unreachable, "%w; check api_url", err)
}
