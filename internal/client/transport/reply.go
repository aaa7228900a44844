package transport

import (
	"encoding/json"
	"fmt"
	"io"
	"mime"
	"net/http"
	"strings"

	"github.com/rancher/norman/httperror"

	"terraform-provider-farrier/internal/base/failure"
)

const (
	maxReply   = 256 << 20
	maxExcerpt = 300
)

func ReadBody(reply *http.Response) ([]byte, error) {
	defer reply.Body.Close()
	body, err := io.ReadAll(io.LimitReader(reply.Body, maxReply+1))
	if err != nil {
		return nil, failure.Outage(fmt.Errorf("the reply broke off: %w", err))
	}
	if len(body) > maxReply {
		return nil, fmt.Errorf("the reply is larger than %d MiB", maxReply>>20)
	}
	return body, nil
}

// RequireSuccess passes a successful reply on. It reads any other, and fails with what classify makes of it.
func RequireSuccess(reply *http.Response, classify func(reply *http.Response, body []byte) error) (*http.Response, error) {
	if reply.StatusCode < http.StatusMultipleChoices && !isHTML(reply) {
		return reply, nil
	}
	body, err := ReadBody(reply)
	if err != nil {
		return nil, err
	}
	return nil, classify(reply, body)
}

// isHTML reports whether a reply is an HTML page, which no API sends but a gateway or a login portal may, even with 200.
func isHTML(reply *http.Response) bool {
	mediaType, _, _ := mime.ParseMediaType(reply.Header.Get("Content-Type"))
	return mediaType == "text/html"
}

// ProxyError classifies and describes a reply that came from a proxy or gateway, and not from the API behind it.
func ProxyError(reply *http.Response, body []byte) *failure.Error {
	// Rancher's proxy sends an httperror.APIError as text/plain. That type itself fails to decode if it has a Cause.
	var proxied struct {
		Code    httperror.ErrorCode
		Message string
	}
	text := strings.Join(strings.Fields(string(body)), " ")
	switch {
	case reply.Header.Get("Location") != "":
		return &failure.Error{Err: fmt.Errorf("the server answered %s, and redirects are not followed; configure the final URL", reply.Status)}
	case isHTML(reply):
		text = "an HTML page"
	case json.Unmarshal(body, &proxied) == nil && proxied.Message != "":
		text = proxied.Message
	case text == "":
		text = "no details"
	}
	err := fmt.Errorf("the server or a proxy before it answered %s: %.*s", reply.Status, maxExcerpt, text)
	if reply.StatusCode < http.StatusMultipleChoices {
		return failure.Outage(err)
	}
	classified := failure.FromReply(reply, false, err)
	if proxied.Code.Code == httperror.ClusterUnavailable.Code {
		classified.Starting, classified.Unsent = true, true
	}
	return classified
}
