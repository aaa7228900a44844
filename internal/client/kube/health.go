package kube

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"k8s.io/apimachinery/pkg/version"

	"terraform-provider-farrier/internal/base/failure"
	"terraform-provider-farrier/internal/base/retry"
)

// probe gets /version, which the API server serves to any user, without etcd, a webhook or an aggregated API.
func (c *Client) probe(ctx context.Context) error {
	body, err := c.attempt(ctx, Request{Method: http.MethodGet, Path: "/version"})
	if err != nil {
		return err
	}
	var info version.Info
	if json.Unmarshal(body, &info) != nil || info.GitVersion == "" {
		return c.notKubernetes()
	}
	return nil
}

var errNoReadyz = errors.New("there is no /readyz")

// CheckReady fails unless the API server says that it is ready. Rancher does not pass /readyz on to its own cluster, so
// there it is enough that the server answers.
func (c *Client) CheckReady(ctx context.Context) error {
	_, err := c.Do(ctx, Request{Method: http.MethodGet, Path: "/readyz", ClassifyError: func(reply *http.Response, _ []byte) error {
		if reply.StatusCode == http.StatusNotFound {
			return errNoReadyz
		}
		return nil
	}})
	if errors.Is(err, errNoReadyz) {
		return c.withName(c.endpoint.Call(ctx, func() error { return c.probe(ctx) }))
	}
	return err
}

// ExplainOutages lets whoever knows the proxy in front of the server reword its outages. Call it before the first request.
func (c *Client) ExplainOutages(explain func(ctx context.Context, outage error) error) {
	c.explainOutage = explain
}

func (c *Client) notKubernetes() error {
	return failure.New(failure.Unreachable, "%s does not answer as a Kubernetes API server does; check the host", c.server)
}

// NeverAnswered reports whether the server has replied to nothing yet, and does not reply to a probe either. The probe gets
// its usual time even if ctx has ended.
func (c *Client) NeverAnswered(ctx context.Context) bool {
	if c.endpoint.Answered() {
		return false
	}
	ctx = retry.WithBudget(context.WithoutCancel(ctx), 0)
	return failure.Down(c.endpoint.Call(ctx, func() error { return c.probe(ctx) }))
}

// confirmOutage lets a failed request for path count as an outage of the cluster only if a probe fails too. The reply
// alone cannot tell: an aggregated API without a backend answers just like a gateway in front of a dead cluster.
func (c *Client) confirmOutage(ctx context.Context, path string, err error) error {
	if !failure.Down(err) || failure.Of(err).Starting || ctx.Err() != nil {
		return err
	}
	if failure.Down(c.probe(ctx)) {
		if c.explainOutage != nil {
			return c.explainOutage(ctx, err)
		}
		return err
	}
	partial := failure.Of(err)
	partial.ServerUp, partial.Outage = true, false
	partial.Err = fmt.Errorf("%w; the API server answers other requests, so when_unreachable does not apply%s", err, adviceFor(path))
	return &partial
}

func adviceFor(path string) string {
	rest, grouped := strings.CutPrefix(path, "/apis/")
	segments := strings.Split(rest, "/")
	if !grouped || len(segments) < 2 {
		return ""
	}
	return fmt.Sprintf(`. Check this API's backend with "kubectl get apiservice %s.%s"; -target can apply a repair`, segments[1], segments[0])
}
