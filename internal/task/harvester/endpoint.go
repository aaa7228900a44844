package harvester

import (
	"bytes"
	"cmp"
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"strings"

	"sigs.k8s.io/yaml"

	"terraform-provider-farrier/internal/base/document"
	"terraform-provider-farrier/internal/base/failure"
	"terraform-provider-farrier/internal/client/kube"
)

const endpointPath = "/v1/harvester/kubeconfig"

// post has Harvester make, under its own identity, whichever of the four objects are absent.
func (c Cluster) post(ctx context.Context, request Request) (Credential, error) {
	body := toJSON(map[string]string{"namespace": request.Namespace, "serviceAccountName": request.Name, "clusterRoleName": request.role()})
	return c.call(ctx, request, kube.Request{Method: http.MethodPost, Body: body})
}

// fetch asks Harvester 1.9 or later for the kubeconfig of an account that exists.
func (c Cluster) fetch(ctx context.Context, request Request) (Credential, error) {
	query := url.Values{"namespace": {request.Namespace}, "serviceAccountName": {request.Name}}
	return c.call(ctx, request, kube.Request{Method: http.MethodGet, Query: query})
}

func (c Cluster) call(ctx context.Context, request Request, call kube.Request) (Credential, error) {
	call.Path, call.ClassifyError = endpointPath, classifyError
	body, err := c.Do(ctx, call)
	if err != nil {
		return Credential{}, fmt.Errorf("%w (asking for the kubeconfig of %s)", err, request.ref())
	}
	credential, err := decodeReply(body)
	if err != nil {
		return Credential{}, fmt.Errorf("cluster %q: the reply of %s for %s is of no use: %w", c.Name(), endpointPath, request.ref(), err)
	}
	credential.Namespace, credential.Server = request.Namespace, cmp.Or(request.Server, credential.Server)
	return credential, nil
}

// decodeReply reads a JSON string that holds a kubeconfig, the kubeconfig itself, or cloud-init that writes one.
// Its errors quote nothing.
func decodeReply(body []byte) (Credential, error) {
	text := string(body)
	_ = json.Unmarshal(body, &text) // Anything but a JSON string stays as it is.
	if err := document.CheckLimits(text); err != nil {
		return Credential{}, err
	}

	var cloudInit struct {
		Files []struct{ Content, Encoding string } `json:"write_files"`
	}
	if yaml.Unmarshal([]byte(text), &cloudInit) == nil && len(cloudInit.Files) > 0 {
		file := cloudInit.Files[0]
		text = file.Content
		if file.Encoding == "b64" || file.Encoding == "base64" {
			content, err := base64.StdEncoding.DecodeString(file.Content)
			if err != nil {
				return Credential{}, errors.New("the file in the cloud-init is not base64")
			}
			text = string(content)
		}
	}
	return ParseCredential(text)
}

var (
	// From 1.7 an error is plain text.
	plainRefusal = regexp.MustCompile(`(?s)^(?:InvalidBodyContent|ServerError) \d{3}: (.*)`)
	// The handler reads caches and waits only three seconds for the token, and has no code for losing either race.
	lostRace = regexp.MustCompile(`already exists|timeout while waiting|secrets? "[^"]*" not found`)
)

// classifyError classifies the endpoint's error replies, and leaves those of Rancher's proxy to the client.
func classifyError(reply *http.Response, body []byte) error {
	var decoded struct {
		Errors []string
		Type   string
	}
	_ = json.Unmarshal(body, &decoded) // The reply may be plain text.
	message := strings.Join(decoded.Errors, "; ")
	plain := plainRefusal.FindSubmatch(bytes.TrimSpace(body))
	if plain != nil {
		message = string(plain[1])
	}

	// A cluster's own /v1 API has no body for a route that it lacks, where a gateway has a page.
	lacksRoute := reply.StatusCode == http.StatusNotFound && (decoded.Type == "error" || len(body) == 0)
	switch {
	case message != "":
		// A 500 is about the VIP, which waiting will not fix, or else about a write of Harvester's own.
		isFailedWrite := reply.StatusCode >= http.StatusInternalServerError && !strings.Contains(message, "server url")
		return &failure.Error{Err: fmt.Errorf("the endpoint refused: %s", message), Transient: isFailedWrite || lostRace.MatchString(message)}
	case reply.StatusCode == http.StatusUnauthorized:
		return failure.New(failure.Forbidden, "%s answered 401; the Rancher user must be a member of the Harvester cluster, "+
			"with a token that has not expired and is not scoped to another cluster", endpointPath)
	case lacksRoute, reply.StatusCode == http.StatusMethodNotAllowed:
		return fmt.Errorf("it does not serve %s; check that this is a Harvester cluster", endpointPath)
	}
	return nil
}
