package credentials_test

import (
	"io"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"terraform-provider-farrier/acctest/sandbox"
	"terraform-provider-farrier/acctest/standin"
	"terraform-provider-farrier/internal/base/failure"
	"terraform-provider-farrier/internal/client/rancher"
)

func registration(t *testing.T, r *standin.Rancher, c *standin.Cluster) (rancher.Registration, error) {
	t.Helper()
	return connect(t, r, rancher.Config{}).Registration(t.Context(), rancher.Cluster{ID: c.ID, Name: c.Name})
}

func TestRegistrationIsAwaitedOnEveryRelease(t *testing.T) {
	t.Parallel()
	for _, version := range []string{"v2.8.5", "v2.13.8", "v2.14.3", "v2.15.0"} {
		r := fork(t)
		r.SetVersion(version)
		c := addCluster(t, r, standin.ClusterSpec{Name: sandbox.Name("registered")})
		// What Rancher answers while its controllers are at work.
		early := []struct {
			status int
			body   string
		}{
			{404, `{"type": "error", "status": 404, "code": "NotFound"}`},
			{200, `{"token": "", "command": "", "nodeCommand": ""}`},
			{200, `{"token": "t", "command": "apply {token}", "nodeCommand": "--token {token}"}`},
		}
		var asked atomic.Int32
		r.Intercept(func(w http.ResponseWriter, req *http.Request, next http.Handler) {
			if strings.Contains(req.URL.Path, "clusterregistrationtokens") {
				if i := int(asked.Add(1)) - 1; i < len(early) {
					w.WriteHeader(early[i].status)
					_, _ = io.WriteString(w, early[i].body)
					return
				}
			}
			next.ServeHTTP(w, req)
		})

		got, err := registration(t, r, c)
		must(t, err)
		got = got.ForNode(rancher.Node{})
		for i, text := range []string{
			got.Token, got.ManifestURL, got.Command, got.InsecureCommand,
			got.NodeCommand, got.InsecureNodeCommand, got.WindowsNodeCommand, got.InsecureWindowsNodeCommand,
		} {
			if !strings.Contains(text, c.RegistrationToken) {
				t.Errorf("%s: result %d lacks the token: %q", version, i, text)
			}
		}
	}
}

func TestRegistrationThatWillNeverComeIsNotAwaited(t *testing.T) {
	t.Parallel()
	r := fork(t)
	c := addCluster(t, r, standin.ClusterSpec{Name: sandbox.Name("unregistered")})
	r.SetSetting("server-url", "")
	if _, err := registration(t, r, c); err == nil || !strings.Contains(err.Error(), "server-url is empty") {
		t.Errorf("without server-url: %v", err)
	}
	must(t, c.Delete(t.Context()))
	if _, err := registration(t, r, c); !failure.Is(err, failure.Gone) {
		t.Errorf("for a deleted cluster: %v", err)
	}
}
