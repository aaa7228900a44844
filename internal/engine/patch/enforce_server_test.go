package patch_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"terraform-provider-farrier/internal/client/kube"
	"terraform-provider-farrier/internal/client/transport"
	"terraform-provider-farrier/internal/engine/patch"
)

// through gives a client whose requests pass through a stand-in for a server that differs from the sandbox's.
func through(standIn func(*http.Request, http.RoundTripper) (*http.Response, error)) *kube.Client {
	config := cluster.Config()
	config.Wrap(func(server http.RoundTripper) http.RoundTripper {
		return transport.RoundTripper(func(request *http.Request) (*http.Response, error) { return standIn(request, server) })
	})
	return must(kube.New("lab", config))
}

func replaceIn(body io.ReadCloser, from, to string) io.ReadCloser {
	defer body.Close()
	return io.NopCloser(strings.NewReader(strings.ReplaceAll(string(must(io.ReadAll(body))), from, to)))
}

// The sandbox's release has only v1beta1, which has the same fields.
func TestAClusterThatServesV1GetsV1(t *testing.T) {
	t.Parallel()
	const v1 = "admissionregistration.k8s.io/v1"
	client := through(func(request *http.Request, server http.RoundTripper) (*http.Response, error) {
		if strings.Contains(request.URL.Path, policyVersion) {
			t.Errorf("the client has asked for %s", request.URL.Path)
		}
		request = request.Clone(request.Context())
		request.URL.Path = strings.Replace(request.URL.Path, v1, policyVersion, 1)
		if request.Body != nil {
			request.Body, request.ContentLength = replaceIn(request.Body, v1, policyVersion), -1
		}
		reply, err := server.RoundTrip(request)
		if err == nil {
			reply.Body, reply.ContentLength = replaceIn(reply.Body, policyVersion, v1), -1
		}
		return reply, err
	})
	spec := enforcedSpec(t, "v1", "ConfigMap", `data: {mode: ours}`)
	state := must(engine.Apply(t.Context(), client, patch.State{}, spec)).State
	born(t, spec, `data: {mode: theirs}`).expect(`{mode: ours}`, "data")
	// The policy is the same at either version, as it is after an upgrade of the cluster.
	expectDrift(t, state, spec)
	must(engine.Revert(t.Context(), client, state))
	if policyOf(t, state) != nil {
		t.Error("the policy is still there")
	}
}

func TestADestroyOutlastsAWebhookThatRefusesTheProbe(t *testing.T) {
	t.Parallel()
	spec := enforcedSpec(t, "v1", "ConfigMap", `data: {mode: ours}`)
	state := create(t, spec)
	g := born(t, spec, `data: {mode: theirs}`)
	client := through(func(request *http.Request, server http.RoundTripper) (*http.Response, error) {
		if request.Method != http.MethodPost {
			return server.RoundTrip(request)
		}
		reply := httptest.NewRecorder()
		reply.Header().Set("Content-Type", "application/json")
		reply.WriteHeader(http.StatusBadRequest)
		_, err := reply.WriteString(`{"apiVersion": "v1", "kind": "Status", "status": "Failure", "code": 400, "message": "admission webhook denied the request"}`)
		return reply.Result(), err
	})
	must(engine.Revert(t.Context(), client, state))
	g.expect(`{mode: theirs}`, "data")
}
