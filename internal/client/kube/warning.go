package kube

import (
	"context"
	"encoding/json"
	"net/http"
	"slices"
	"strings"
	"sync"

	utilnet "k8s.io/apimachinery/pkg/util/net"
)

// Warning is one of the API server's Warning headers, without secrets.
type Warning struct {
	Cluster     Key
	ClusterName string
	// About names the object or the path of the request. It is empty for a warning about the connection.
	About string
	// PerObject says that it concerns this one object. A deprecation, or any warning on a read, concerns all of the kind.
	PerObject bool
	Text      string
}

// Warnings collects the warnings of all the requests that are made with its context. It is safe for concurrent use.
type Warnings struct {
	mu  sync.Mutex
	all []Warning
}

type warningsKey struct{}

// Collect gives a context whose requests report to w.
func (w *Warnings) Collect(ctx context.Context) context.Context {
	return context.WithValue(ctx, warningsKey{}, w)
}

// All lists the distinct warnings in the order of their arrival.
func (w *Warnings) All() []Warning {
	w.mu.Lock()
	defer w.mu.Unlock()
	return slices.Clone(w.all)
}

func (c *Client) warn(ctx context.Context, warning Warning) {
	w, collected := ctx.Value(warningsKey{}).(*Warnings)
	if !collected {
		return
	}
	warning.Cluster, warning.ClusterName = c.Key(), c.name
	w.mu.Lock()
	defer w.mu.Unlock()
	if !slices.Contains(w.all, warning) {
		w.all = append(w.all, warning)
	}
}

// kubernetesWarning is the code of the API server's warnings. The others are those of HTTP caches.
const kubernetesWarning = 299

// reportWarnings passes on the warnings of a reply. body is that of a successful one, if it has been read.
func (c *Client) reportWarnings(ctx context.Context, request Request, header http.Header, body []byte) {
	warnings, _ := utilnet.ParseWarningHeaders(header.Values("Warning")) // As in kubectl, a malformed one is skipped.
	if len(warnings) == 0 {
		return
	}
	// A policy can quote any key of a Secret, and not only those that were sent.
	var secret map[string]any
	if request.about.IsSecret() {
		_ = json.Unmarshal(body, &secret)
		contentUnknown := request.Method == http.MethodDelete && len(request.Sensitive) == 0
		if contentUnknown {
			return
		}
	}
	about, redaction := request.Path, request.redaction(secretValues(secret)...)
	if request.about != (Ref{}) {
		about = request.about.String()
	}
	for _, warning := range warnings {
		if warning.Code != kubernetesWarning || warning.Text == "" {
			continue
		}
		isDeprecation := strings.HasPrefix(warning.Text, request.about.APIVersion+" "+request.about.Kind+" is deprecated")
		perObject := request.Method != http.MethodGet && !isDeprecation
		c.warn(ctx, Warning{About: about, PerObject: perObject, Text: redaction.message(warning.Text)})
	}
}
